set -e
cd upstream
files=$(echo j*.c rd*.c wr*.c cdjpeg.c transupp.c)
cd ..
for file in $files; do
  case $file in
    *ext.c | *565.c | *-tj.c | jstdhuff.c | jpegtran.c | jcstest.c | *jpgcom.c) ;;
    *) $CC $CFLAGS -c upstream/$file ;;
  esac
done
for tool in cjpeg djpeg jpegtran; do $CC $CFLAGS -fcommon -Dmain=${tool}_main -c upstream/$tool.c; done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o libjpeg $LIBS

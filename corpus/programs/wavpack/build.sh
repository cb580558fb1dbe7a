set -e
for file in upstream/src/*.c upstream/cli/*.c; do
  tool=$(basename $file .c)
  case $tool in
    unpack3* | wvtest | wvtag | win32*) ;;
    *) $CC $CFLAGS -fcommon -Dmain=${tool}_main -c $file ;;
  esac
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o wavpack $LIBS

set -e
for file in upstream/src/*.c upstream/cli/*.c; do
  tool=$(basename $file .c)
  case $tool in
    unpack3* | wvtest | wvtag | win32*) ;;
    *) $CC $CFLAGS -fcommon -Dmain=${tool}_main -c $file ;;
  esac
done
for file in main.c upstream/src/*_x64.S; do $CC $CFLAGS -c $file; done
$CC $CFLAGS *.o -o wavpack $LIBS

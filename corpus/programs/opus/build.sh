set -e
for file in upstream/celt/*.c upstream/silk/*.c upstream/silk/float/*.c upstream/*/x86/*.c upstream/src/*.c; do
  case $file in
    *_demo.c | *_compare.c) ;;
    *_sse4_1.c) $CC $CFLAGS -msse4.1 -c $file ;;
    *) $CC $CFLAGS -c $file ;;
  esac
done
$CC $CFLAGS -Dmain=opus_demo_main -c upstream/src/opus_demo.c
$CC $CFLAGS -Dmain=test_opus_projection_main -c upstream/tests/test_opus_projection.c
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o opus $LIBS

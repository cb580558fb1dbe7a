set -e
for file in upstream/src/*/*.c upstream/sharpyuv/*.c upstream/imageio/*.c upstream/examples/example_util.c; do
  case $file in
    *_mips* | *_msa.c | *_neon.c) ;;
    *_sse41.c) $CC $CFLAGS -msse4.1 -c $file ;;
    *) $CC $CFLAGS -c $file ;;
  esac
done
for tool in cwebp dwebp img2webp webpinfo; do
  $CC $CFLAGS -Dmain=${tool}_main -c upstream/examples/$tool.c
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o libwebp $LIBS

set -e
shared="main opj_clock get_num_images load_images get_file_format get_next_file"
for file in upstream/src/lib/openjp2/*.c upstream/src/bin/*/*.c; do
  tool=$(basename $file .c)
  case $tool in
    *_manager | bench_* | test_* | *_luts | convertpng | converttif) ;;
    opj_compress | opj_decompress | opj_dump) $CC $CFLAGS $(for name in $shared; do echo -D$name=${tool}_$name; done) -c $file ;;
    *) $CC $CFLAGS -c $file ;;
  esac
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o openjpeg $LIBS

set -e
for file in upstream/src/*.c; do
  case $file in *_data*.c | */mktable.c | */koi8.c | */regpos*) ;; *) $CC $CFLAGS -c $file ;; esac
done
for test in test_utf8 test_back test_options test_syntax testc testu; do
  $CC $CFLAGS -Dmain=${test}_main -c upstream/test/$test.c
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o oniguruma $LIBS

set -e
for file in upstream/library/*.c inspect.c; do
  case $file in */ssl_* | */psa_* | */mps_* | */debug.c) ;; *) $CC $CFLAGS -c $file ;; esac
done
$CC $CFLAGS -Dmain=selftest_main -c upstream/programs/test/selftest.c
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o mbedtls $LIBS

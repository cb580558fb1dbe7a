set -e
for file in upstream/src/libqhull_r/*.c; do $CC $CFLAGS -c $file; done
$CC $CFLAGS -Dmain=qhull_main -c upstream/src/qhull/unix_r.c
$CC $CFLAGS -Dmain=rbox_main -c upstream/src/rbox/rbox_r.c
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o qhull $LIBS

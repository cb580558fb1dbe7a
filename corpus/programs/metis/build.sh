set -e
for file in upstream/libmetis/*.c; do $CC $CFLAGS -c $file; done
for name in blas error fs getopt io mcore memory random sort string timers util; do
  $CC $CFLAGS -c upstream/GKlib/$name.c -o gk_$name.o
done
for name in io smbfactor stat; do $CC $CFLAGS -c upstream/programs/$name.c -o tool_$name.o; done
for tool in gpmetis ndmetis mpmetis; do
  for name in $tool cmdline_$tool; do
    $CC $CFLAGS -Dmain=${tool}_main -Dparse_cmdline=${tool}_options -c upstream/programs/$name.c
  done
done
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o metis $LIBS

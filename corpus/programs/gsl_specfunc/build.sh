set -e
mkdir -p gsl
# Degree 1000 alone makes fifty million comparisons.
sed '/test_legendre_all(1000)/d' upstream/specfunc/test_legendre.c >shorter
mv shorter upstream/specfunc/test_legendre.c
cp upstream/gsl_*.h upstream/*/gsl_*.h gsl
listed() { sed -e :a -e '/\\$/{N;s/\\\n//;ba' -e '}' upstream/$1/Makefile.am | sed -n "s/^$2_SOURCES *=//p"; }
compile() {
  for file in $(listed $1 "$2"); do
    case $file in *mathieu*) ;; *.c) $CC $CFLAGS $3 -c upstream/$1/$file -o $1-$file.o ;; esac
  done
}
tested="specfunc poly sum cheb roots deriv"
for module in sys err test complex $tested; do compile $module 'lib.*_la'; done
for module in $tested; do
  compile $module test -Dmain=${module}_main
done
$CC $CFLAGS -c absent.c
$CC $CFLAGS -c main.c
$CC $CFLAGS *.o -o gsl_specfunc $LIBS

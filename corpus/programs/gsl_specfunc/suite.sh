set -e
export LC_ALL=C
exe=$PWD/$1
if [ "$2" = first ]; then modules="specfunc"; else modules="poly sum cheb roots deriv"; fi
for module in $modules; do "$exe" $module; done

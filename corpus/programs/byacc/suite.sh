exe=$PWD/$1
case $2 in
first) options="-dv" ;;
second) options="-BLPgilrstv -p other_" ;;
esac
export TMPDIR="$PWD"
passed=0 failed=0
for grammar in upstream/test/*.y; do
    "$exe" $options -b out "$grammar" >log 2>&1
    case $?:$grammar in
    0:* | 1:*/err_*) passed=$((passed + 1)) ;;
    *) failed=$((failed + 1)) ;;
    esac
done
echo "$passed passed, $failed failed"
[ $passed -gt $((5 * failed)) ]

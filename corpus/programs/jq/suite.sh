exe=$PWD/$1
case $2 in
first) tests="jq base64 uri" ;;
second) tests="man onig manonig optional" ;;
esac
cd upstream/tests || exit
export TZ=UTC PAGER=less
for test in $tests; do
    "$exe" -L modules --run-tests "$test.test" 2>&1
done | awk '/^[0-9]+ of [0-9]+ tests passed/ { print; passed += $1; all += $3 } END { exit !(passed > 200 && passed > 0.9 * all) }'

exe=$PWD/$1
case $2 in
first) half=0 locale=C ;;
second) half=1 locale=C.UTF-8 ;;
esac
cd upstream/test || exit
mkdir -p bin && cp "$exe" bin/gawk
export AWKPATH=. LC_ALL=$locale
passed=0 failed=0
for test in $(sed -n 's/^\([a-z0-9_]*\):$/\1/p' Maketests | awk "NR % 2 == $half"); do
    # These start other programs, reach outside the folder, or depend on the clock.
    grep -Eqs 'system *\(|\| *getline|\|&|\| *("|cmd|com)|/inet|/tmp|/dev/tty|@load|systime|srand\(\)|sleep' "$test.awk" && continue
    options=$(sed -n "/^$test:/,/^\$/s/.*-f \$@.awk *\(--[a-z-]*\).*/\1/p" Maketests)
    input=$test.in
    [ -f "$input" ] || input=/dev/null
    bin/gawk -f "$test.awk" $options <"$input" >"_$test" 2>&1 || echo "EXIT CODE: $?" >>"_$test"
    if [ "$(cksum <"_$test")" = "$(cksum <"$test.ok")" ]; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
done
echo "$passed passed, $failed failed"
[ $passed -gt $((3 * failed)) ]

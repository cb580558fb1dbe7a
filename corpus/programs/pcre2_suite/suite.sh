set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/testdata
if [ "$2" = first ]; then tests="1 5 6 9 18 20 24"; else tests="2 4 7 10 19 26"; fi
for test in $tests; do
  "$exe" -q testinput$test result
  differing=$(awk 'NR == FNR { wanted[$0]; next } !($0 in wanted)' testoutput$test result | wc -l)
  echo "$test: $differing lines differ"
  [ "$differing" -lt 40 ]
done

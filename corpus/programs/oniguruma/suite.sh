set -e
export LC_ALL=C
exe=$PWD/$1
if [ "$2" = first ]; then tests="test_utf8 test_options testu"; else tests="test_back test_syntax testc"; fi
for test in $tests; do
  "$exe" $test >log
  grep -a RESULT log
done

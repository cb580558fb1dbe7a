set -e
export LC_ALL=C
exe=$PWD/$1
export HOME=$PWD
cd upstream/tests
if [ "$2" = first ]; then half=0; else half=1; fi
passed=0 failed=0
for name in $(ls *.dic | sed 's/\.dic$//' | grep -v timelimit | awk "NR % 2 == $half"); do
  check() { "$exe" -i UTF-8 -d ./$name "$@" 2>/dev/null; }
  if [ -f $name.good ]; then
    if check -l <$name.good >log && [ ! -s log ]; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
    check -m <$name.good | cksum
    check -s <$name.good | cksum
  fi
  if [ -f $name.sug ]; then check -a <$name.wrong | cksum; elif [ -f $name.wrong ]; then check -G <$name.wrong; fi
done
echo "$passed passed, $failed failed"
[ $passed -gt $((3 * failed)) ]

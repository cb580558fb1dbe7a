set -e
export LC_ALL=C
exe=$PWD/$1
qhull() { "$exe" qhull "$@"; }
rbox() { "$exe" rbox "$@"; }
qconvex() { qhull "$@"; }
qdelaunay() { qhull d Qbb "$@"; }
qvoronoi() { qhull v Qbb "$@"; }
qhalf() { qhull H "$@"; }
if [ "$2" = first ]; then half=0; else half=1; fi
cd upstream
# Left out: commands seeded by the clock, and the largest inputs.
cat eg/q_eg eg/q_test | grep '^rbox.*|' | grep -v -E ' t( |$)|QR0|QR-1|[0-9]{4} |500|D[6-9]|100 D5|TR100|\\$' |
  awk "NR % 2 == $half" >commands
passed=0 failed=0
while read -r command; do
  if (eval "$command") >log 2>&1 </dev/null; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
done <commands
echo "$passed passed, $failed failed"
[ $passed -gt $((3 * failed)) ]

set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/test/cnf
solve() { "$exe" -q "$@" >log || [ $? = 10 ] || grep -q UNSATISFIABLE log; grep '^s ' log; }
if [ "$2" = first ]; then
  for formula in add16 add32 add64 ph5 ph6 prime1849 prime2209 sqrt10201 sqrt259081 sqrt1042441; do
    solve $formula.cnf
  done
else
  often="--elimint=20 --probeint=20 --subsumeint=20 --rephaseint=20 --reduceint=20 --compactint=20 --stabilizeint=50"
  for formula in add16 ph6 prime1369 sqrt11449 block0 elimclash full5 regr000; do
    solve $often $formula.cnf proof
    solve $often -P1 -L1 --block --cover --condition --conditionint=20 --instantiate --shuffle --check $formula.cnf
  done
fi

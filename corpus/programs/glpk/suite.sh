set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/examples
solve() { "$exe" "$@" >log; grep -a -E 'OPTIMAL|SATISFIABLE|FOUND' log || :; }
if [ "$2" = first ]; then
  for model in assign bpp cal cf12a cf12b cflsq color cpp dea diet dist egypt fctp food gap maxcut maxflow mfasp \
    mfvsp min01ks misp money mvcp plan prod qfit queens spp stigler train transp zebra; do
    solve -m $model.mod -o report
  done
  solve -m sudoku.mod -d sudoku.dat
  (cd csv && solve -m transp_csv.mod)
else
  for file in alloy furnace icecream plan murtagh; do
    for method in --primal --dual --interior "--interior --symamd" --exact --xcheck \
      "--nopresol --bib --ranges ranges" "--dual --flip --cbg" "--cgr --nosteep --norelax" "--btf --cbg --std"; do
      [ "$file $method" != "murtagh --exact" ] || continue
      solve --mps $file.mps $method -o report -w solution
    done
  done
  for model in bpp fctp gap mfasp color; do
    for method in --cuts "--fpump --pcost --bestp" "--gomory --mostf --dfs" "--mir --cover --binarize --last --bfs"; do
      solve -m $model.mod $method --wlp out.lp --wfreemps out.mps --wglp out.glp -w solution
    done
    solve --lp out.lp --check
    solve --freemps out.mps --check
    solve --glp out.glp -r solution -o report
  done
  solve -m zebra.mod --minisat
  solve -m color.mod --minisat
  solve --cnf sample.cnf --minisat
  solve --mincost sample.min
  solve --maxflow sample.max
fi

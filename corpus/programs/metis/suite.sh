set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/graphs
if [ "$2" = first ]; then
  for options in "" -ptype=rb "-objtype=vol -minconn -contig" "-ctype=rm -minconn -contig" "-ptype=rb -iptype=random"; do
    for graph in 4elt.graph test.mgraph; do
      "$exe" gpmetis $options $graph 12 >log
      grep Edgecut log
    done
  done
else
  for options in "" "-rtype=2sided -ccorder" "-iptype=edge -pfactor=40 -nocompress"; do
    "$exe" ndmetis $options 4elt.graph >log
    grep Nonzeros log
  done
  for kind in dual nodal; do
    "$exe" mpmetis -gtype=$kind metis.mesh 20 >log
    grep Edgecut log
  done
fi

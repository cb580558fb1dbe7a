set -e
export LC_ALL=C
exe=$PWD/$1
cd upstream/tutorial
run() { "$exe" "$@" >log; grep -v '^#' log | cksum; }
quick="--EmN 20 --EvN 20 --EfN 20"
if [ "$2" = first ]; then
  run hmmbuild $quick globins.hmm globins4.sto
  run hmmbuild $quick --wgsc -O again.sto made.hmm MADE1.sto
  run hmmbuild $quick --wblosum --eclust built.hmm fn3.sto
  run hmmsearch --tblout hits --domtblout domains -A hits.sto globins.hmm globins45.fa
  run hmmsearch fn3.hmm 7LESS_DROME
  for format in afa clustal phylip selex a2m psiblast; do
    "$exe" hmmemit -a -N 6 --seed 1 fn3.hmm >emitted.sto
    "$exe" hmmalign --outformat $format globins.hmm HBB_HUMAN >aligned
    run hmmbuild $quick --amino --informat $format built.hmm aligned
  done
else
  cat fn3.hmm Pkinase.hmm >both
  run hmmpress -f both
  run hmmscan both 7LESS_DROME
  run hmmemit -p -N 5 --seed 2 Pkinase.hmm
  run phmmer $quick HBB_HUMAN globins45.fa
  head -n 40 globins45.fa >few.fa
  run jackhmmer $quick -N 2 HBB_HUMAN few.fa
fi

set -e
mkdir inputs
sed '/^### RUN ALL/,$d' upstream/bench.tcl > inputs/procedures.tcl

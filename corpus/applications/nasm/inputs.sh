set -e
mkdir inputs
for name in label macro token; do
  SCRIPT=./upstream/test/perf/$name.pl perl -e 'srand 1; @ARGV = 30000; do $ENV{SCRIPT}' > inputs/$name.asm
done

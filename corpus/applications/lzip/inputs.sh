set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 12000 > inputs/prose
generate table 2 12000 > inputs/table
generate log 3 100000 > inputs/log
for _ in $(seq 900); do cat upstream/testsuite/test.txt.lz; done > inputs/members.lz

set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 150000 > inputs/prose
generate log 2 200000 > inputs/log
generate table 3 200000 > inputs/table

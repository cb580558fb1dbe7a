set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 250000 > inputs/prose
generate log 2 200000 > inputs/log
generate table 3 3000 > inputs/rows
cut -d, -f2,3 inputs/rows | tr , " " > inputs/phrases

set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 30000 > inputs/prose
generate log 2 40000 > inputs/log

set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 40000 > inputs/prose
generate log 2 120000 > inputs/log
generate table 3 60000 > inputs/table
echo "7k 2vp" > inputs/root

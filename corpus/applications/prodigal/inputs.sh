set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate genome 1 200 > inputs/large
generate genome 2 160 > inputs/other
generate genome 3 25 > inputs/fragment
generate genome 4 30 > inputs/read

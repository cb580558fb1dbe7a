set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate proteins 1 30 > inputs/proteins
generate proteins 2 90 > inputs/many
generate genes 3 10 > inputs/genes
generate genes 4 22 > inputs/more

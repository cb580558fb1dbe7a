set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate dense 1 135 > inputs/dense
generate sparse 2 750 > inputs/sparse
generate weighted 3 380 > inputs/weighted

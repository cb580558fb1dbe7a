set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate points 1 20000 > inputs/points
generate spheres 2 15000 > inputs/spheres
generate points 3 18000 > inputs/cloud
generate spheres 4 14000 > inputs/clusters

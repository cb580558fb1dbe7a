set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate genome 1 200 > inputs/large
generate genome 2 160 > inputs/other
generate genome 3 25 > inputs/fragment
generate genome 4 60 | awk 'NR % 4 == 2 { print ">read" NR } NR > 1' > inputs/reads

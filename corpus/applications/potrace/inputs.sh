set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate waves 1 1500 > inputs/waves.pgm
generate speckles 2 900 > inputs/speckles.pbm
generate waves 3 1400 > inputs/ripples.pgm
generate speckles 4 810 > inputs/scan.pbm

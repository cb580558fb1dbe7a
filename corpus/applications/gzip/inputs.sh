set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 70000 > inputs/prose
generate table 2 70000 > inputs/table
generate log 3 90000 > inputs/log
cat upstream/*.c upstream/lib/*.[ch] upstream/configure > inputs/sources
for name in log sources; do
  gzip -n < inputs/$name > inputs/one.gz
  for _ in 1 2 3 4 5 6 7 8 9 10 11 12; do cat inputs/one.gz; done > inputs/$name.gz
done
rm inputs/one.gz inputs/log inputs/sources

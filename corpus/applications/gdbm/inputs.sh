set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 60000 > inputs/prose
generate table 2 60000 > inputs/table
awk '{ print "store k" NR, "\"" $0 "\"" } END { print "count" }' inputs/prose > inputs/fill
awk -F, '{ print "store", $2, $3; print "fetch", $2 }' inputs/table > inputs/update
awk '{ print "store k" NR, "v" NF } NR % 3 == 0 { print "delete k" NR - 1 } END { print "list" }' inputs/prose > inputs/churn
awk -F, '{ print "store k" $1, $3 } END { print "reorganize\ncount" }' inputs/table > inputs/compact

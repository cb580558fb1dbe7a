set -e
rm -f shop.db shop.db-* copy.db
cat shop.sql "$2.sql" | "$1" -bail -batch -init /dev/null shop.db >log
cksum <log

set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate prose 1 9000 > inputs/prose
machine() { printf "%%%%{ machine m; main := %s; write data; write exec; }%%%%\n" "$1"; }
machine "$(tr -cs a-z '\n' < inputs/prose | sort -u | grep . | sed "s/.*/'&'/" | paste -sd'|')" > inputs/words.rl
machine "[a-c]* 'a' [a-c]{13}" > inputs/subsets.rl
machine "any* ($(grep -o '[a-z]\{8,\}' inputs/prose | head -n 500 | sed "s/.*/'&'/" | paste -sd'|'))" > inputs/search.rl
machine "([0-9]{1,300} '.' [a-f]{1,200}){1,12}" > inputs/counts.rl

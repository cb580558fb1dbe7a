set -e
mkdir inputs
common=$1
generate() { python3 "$common/generate.py" "$@"; }
generate html 1 20000 > inputs/first.html
generate html 2 8000 > inputs/second.html
generate table 3 60000 > inputs/table
awk -F, 'BEGIN { print "<rows>" } { print "<row id=\"" $1 "\"><a>" $2 "</a><b>" $4 "</b></row>" } END { print "</rows>" }' inputs/table > inputs/rows.xml
generate prose 4 120000 > inputs/prose
(echo '<text>' && sed 's|.*|<p>&</p>|' inputs/prose && echo '</text>') > inputs/text.xml

BEGIN { FS = ","; print "<rows>" }
{ printf "<row id=\"%s\" name=\"%s\"><tag>%s</tag><v>%s</v><v>%s</v><v>%s</v></row>\n", $1, $2, $3, $4, $5, $6 }
END { print "</rows>" }

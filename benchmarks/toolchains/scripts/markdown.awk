NR % 40 == 1 { print "\n## " $0 "\n"; next }
NR % 40 < 6 { print "- " $0; next }
NR % 40 == 20 { print "\n```\n" $0 "\n```\n"; next }
NR % 40 == 30 { print "\n> " $0; next }
NR % 3 == 0 { $2 = "*" $2 "*"; $4 = "[" $4 "](/" $1 ")" }
NR % 7 == 0 { $3 = "`" $3 "` &amp;" }
{ print }

# Sums up a web server's log.
$5 == 404 { missing[substr($1, 1, index($1, ".") + 1)]++ }
match($4, /\/[a-z]*on\//) { bytes[substr($4, RSTART, RLENGTH)] += $6 }
/POST/ && $6 > 5000 { printf "%-15s %s %8d\n", $1, $2, $6 }
END {
  for (folder in bytes) total += bytes[folder]
  print total, missing["10.0"], missing["10.3"]
}

BEGIN {
  FS = ","
  print "@relation rows"
  for (column = 1; column <= 4; column++) print "@attribute v" column " numeric"
  print "@attribute class {low,high}\n@data"
}
{ print $4 "," $5 "," $6 "," $7 "," ($4 + $5 + 10 * length($2) > 150 ? "high" : "low") }

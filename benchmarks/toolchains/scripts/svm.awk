# Each line's words are its features, and its length is the class.
{
  printf "%d", length($0) % 3
  place = 0
  for (field = 1; field <= NF; field++) {
    if (!($field in number)) number[$field] = ++words
    printf " %d:1", place += 1 + number[$field] % 997
  }
  print ""
}

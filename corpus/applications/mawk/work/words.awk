# Counts words and pairs of words.
{
  line = tolower($0)
  gsub(/[^a-z ]/, "", line)
  n = split(line, word, " ")
  for (i = 1; i <= n; i++) count[word[i]]++
  pairs[word[1], word[2]]++
}
END {
  for (w in count) { distinct++; total += count[w] * length(w) }
  for (p in pairs) repeated += pairs[p] > 1
  print distinct, total, repeated
}

# The means, deviations and a histogram of four columns.
{ for (i = 4; i <= NF; i++) { sum[i] += $i; squares[i] += $i * $i; bins[int($i / 10)]++ } }
END {
  for (i = 4; i <= 7; i++) printf "%.4f %.4f\n", sum[i] / NR, sqrt(squares[i] / NR - (sum[i] / NR) ^ 2)
  for (i = 0; i < 10; i++) print i, bins[i]
}

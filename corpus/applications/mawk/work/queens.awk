# Counts the ways to place queens on a board.
function place(row, n,    column, found) {
  if (row == n) return 1
  for (column = 0; column < n; column++)
    if (!taken[column] && !rising[row + column] && !falling[row - column + n]) {
      taken[column] = rising[row + column] = falling[row - column + n] = 1
      found += place(row + 1, n)
      taken[column] = rising[row + column] = falling[row - column + n] = 0
    }
  return found
}
BEGIN { for (n = 6; n <= 11; n++) print n, place(0, n) }

BEGIN {
  print "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='800'>"
  print "<linearGradient id='g'><stop stop-color='red'/><stop offset='1' stop-color='blue'/></linearGradient>"
}
{
  x = 800 * $2; y = 800 * $3; size = 5 + 50 * $4
  paint = NR % 4 ? sprintf("rgb(%d,%d,%d)", 255 * $2, 255 * $3, 255 * $4) : "url(#g)"
  if (NR % 2)
    printf "<path d='M%f %f q%f -30 %f 9 t20 %f' fill='none' stroke='%s' stroke-width='3'/>\n", x, y, size, size, size, paint
  else
    printf "<circle cx='%f' cy='%f' r='%f' fill='%s' fill-opacity='0.6'/>\n", x, y, size, paint
}
END { print "</svg>" }

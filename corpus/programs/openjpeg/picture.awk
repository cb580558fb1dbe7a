# Writes a picture of waves, with a flat band and a noisy disc.
BEGIN {
  printf "P6\n171 130\n255\n"
  for (y = 0; y < 130; y++)
    for (x = 0; x < 171; x++)
      for (c = 1; c <= 3; c++) {
        seed = seed * 16807 % 2147483647
        v = y < 20 ? 60 * c : 110 + 60 * sin(x / (7 * c)) + 40 * cos(x * y / 400) + seed % 5
        printf "%c", int((x - 90) ^ 2 + (y - 70) ^ 2 < 900 ? 40 * c + seed % 70 : v)
      }
}

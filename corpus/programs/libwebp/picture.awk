# Writes a picture of discs on a background, with transparency, in about `colours` colours.
BEGIN {
  printf "P7\nWIDTH 120\nHEIGHT 90\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
  for (y = 0; y < 90; y++)
    for (x = 0; x < 120; x++) {
      r = (x % 40 - 20) ^ 2 + (y % 45 - 22) ^ 2
      c = (r < 250 ? int(r / 9) + x * y : int(x / 16) + int(y / 12)) % colours
      printf "%c%c%c%c", c * 37 % 256, c * 11 % 256, int(c / 3) % 256, (r < 250 ? 255 : r < 500 ? 255 - c % 200 : 0)
    }
}

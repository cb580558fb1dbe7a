/* Nearly all of its time is in one short loop, which is the worst case for a loop that chooses as it runs. */
#include <stdio.h>
#include <stdlib.h>

static unsigned words[1 << 13];

__attribute__((noinline)) static unsigned mix(const unsigned *from, int count) {
  unsigned total = 0;
  for (int at = 0; at < count; at++)
    total = total * 31 + from[at];
  return total;
}

int main(int argc, char **argv) {
  int length = argc > 1 ? atoi(argv[1]) : 1;
  unsigned total = 0;
  for (int step = 0; step < 200000000 / length; step++) {
    words[step & 7] = total;
    total += mix(words + (step & 3), length) + 1;
  }
  printf("%u\n", total);
}

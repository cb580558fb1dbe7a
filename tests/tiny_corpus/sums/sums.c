#include <stdio.h>
#include <stdlib.h>

enum { N = 1600, SIDE = 40 };
static unsigned values[N], prefix[N];

__attribute__((noinline)) unsigned dot(const unsigned *left, const unsigned *right, int n) {
  unsigned total = 0;
  for (int i = 0; i < n; i++)
    total += left[i] * right[i];
  return total;
}

__attribute__((noinline)) void scan(unsigned *restrict to, const unsigned *restrict from, int n) {
  unsigned running = 0;
  for (int i = 0; i < n; i++)
    to[i] = running += from[i];
}

__attribute__((noinline)) void by_columns(unsigned (*restrict to)[SIDE], unsigned (*restrict from)[SIDE], long n) {
  for (long column = 0; column < n; column++)
    for (long row = 0; row < n; row++)
      to[row][column] += from[row][column] >> 3;
}

int main(int argc, char **argv) {
  unsigned total = 0;
  for (unsigned i = 0; i < N; i++)
    values[i] = i * i;
  for (int step = atoi(argv[argc - 1]); step > 0; step--) {
    scan(prefix, values, N);
    by_columns((unsigned(*)[SIDE])values, (unsigned(*)[SIDE])prefix, SIDE);
    total += dot(values, prefix, N);
  }
  printf("%u\n", total);
}

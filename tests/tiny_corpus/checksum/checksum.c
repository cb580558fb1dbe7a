#include <stdio.h>
#include <stdlib.h>

enum { N = 1500 };
static unsigned char text[N];
static unsigned histogram[256];

__attribute__((noinline)) unsigned hash(const unsigned char *bytes, int n) {
  unsigned state = 17;
  for (int i = 0; i < n; i++)
    state = (state ^ bytes[i]) * 33;
  return state;
}

__attribute__((noinline)) void tally(const unsigned char *bytes, int n) {
  for (int i = 0; i < n; i++)
    histogram[bytes[i]]++;
}

__attribute__((noinline)) int find_small(const unsigned char *bytes) {
  int i = 0;
  while (bytes[i] > 3)
    i++;
  return i;
}

int main(int argc, char **argv) {
  unsigned total = 0;
  for (int i = 0; i < N - 1; i++)
    text[i] = (unsigned char)(4 + i * 31 % 200);
  for (int step = atoi(argv[argc - 1]); step > 0; step--) {
    text[step % (N - 1)] = (unsigned char)(4 + step % 100);
    tally(text, N);
    total += hash(text, N) + (unsigned)find_small(text) + histogram[step % 256];
  }
  printf("%u\n", total);
}

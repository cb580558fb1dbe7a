#include <stdio.h>
#include <stdlib.h>

enum { N = 2000 };
static float even[N], odd[N];

__attribute__((noinline)) void blur(float *restrict to, const float *restrict from, int n) {
  for (int i = 1; i < n - 1; i++)
    to[i] = 0.25f * from[i - 1] + 0.5f * from[i] + 0.25f * from[i + 1];
}

__attribute__((noinline)) void lift(float *values, int n) {
  for (int i = 0; i < n; i++)
    values[i] = values[i] < 3 ? values[i] + 5 : values[i];
}

__attribute__((noinline)) float energy(const float *values, int n) {
  float total = 0;
  for (int i = 0; i < n; i++)
    total += values[i] * values[i];
  return total;
}

int main(int argc, char **argv) {
  double total = 0;
  for (int i = 0; i < N; i++)
    even[i] = (float)(i * 7 % 13);
  for (int step = atoi(argv[argc - 1]); step > 0; step--) {
    blur(odd, even, N);
    lift(odd, N);
    blur(even, odd, N);
    total += energy(even, N);
  }
  printf("%a\n", total);
}

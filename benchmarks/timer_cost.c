/* The two functions of Figure 8 in the compilation forking paper: many tiny calls, and one long loop. */
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { CALLS = 10000, LENGTH = 10000 };
static volatile int depth = 10, length = LENGTH;
static double values[LENGTH];

/* LLVM turns one of the two calls into a loop, which makes the function a site. */
__attribute__((noinline)) long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

__attribute__((noinline)) double sum(const double *x, int n) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += x[i];
  return total;
}

int main(int argc, char **argv) {
  volatile double result;
  struct timespec start, end;
  int recursive = !strcmp(argv[argc - 1], "fib");
  values[0] = argc;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int call = 0; call < CALLS; call++)
    result = recursive ? (double)fib(depth) : sum(values, length);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%f\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / CALLS);
  return result < 0;
}

#include <complex>

#include "operations.h"

static uint64_t sum;

__attribute__((noinline)) void keep(const void *data, size_t size) { sum = fold_bytes(sum, data, size); }

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  REQUIRE(work.size >= 12);
  for (size_t round = 0; round < work.rounds; round++) {
    size_t n = work.size - below(&work.random, work.size / 4);
    operations<float>(n, &work.random), operations<double>(n, &work.random);
    operations<std::complex<float>>(n, &work.random), operations<std::complex<double>>(n, &work.random);
    integer_operations(n, &work.random);
  }
  report("results", sum);
}

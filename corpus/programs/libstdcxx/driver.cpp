#include "operations.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  REQUIRE(work.size >= 12);
  for (size_t round = 0; round < work.rounds; round++) {
    size_t n = work.size - below(&work.random, work.size / 4);
    operations<float>(n, &work.random), operations<double>(n, &work.random);
    operations<int8_t>(n, &work.random), operations<int16_t>(n, &work.random);
    operations<int32_t>(n, &work.random), operations<int64_t>(n, &work.random);
    unsigned_operations(n, &work.random);
  }
  report("results", kept);
}

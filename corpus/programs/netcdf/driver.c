/* Writes arrays of every type in memory as every type in a file, and reads them back. */
#include "config.h"
#include "ncx.h"
#include "workload.h"

enum { MOST = 4000 };

#define IN_MEMORY(op, stored)                                                                                \
  op(stored, schar) op(stored, uchar) op(stored, short) op(stored, ushort) op(stored, int) op(stored, uint) \
  op(stored, long) op(stored, longlong) op(stored, ulonglong) op(stored, float) op(stored, double)
#define ARRAY(stored, type) static type array_##type[MOST];
IN_MEMORY(ARRAY, )

static double file[MOST], back[MOST];
static uint64_t sum;

__attribute__((noinline)) static void keep(size_t size) { sum = fold_bytes(sum, back, size); }

#define ROUND_TRIP(stored, type)                                                         \
  REQUIRE(!ncx_putn_##stored##_##type(&(void *){file}, n, array_##type, NULL));          \
  REQUIRE(!ncx_getn_##stored##_##type(&(const void *){file}, n, (type *)back)), keep(n * sizeof(type));

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  REQUIRE(work.size >= 4 && work.size <= MOST);
  for (size_t at = 0; at < MOST; at++) {
    size_t value = below(&work.random, 100);
#define FILL(stored, type) array_##type[at] = (type)value;
    IN_MEMORY(FILL, )
  }
  for (size_t round = 0; round < work.rounds; round++) {
    size_t n = work.size - below(&work.random, work.size / 4);
    IN_MEMORY(ROUND_TRIP, schar) IN_MEMORY(ROUND_TRIP, uchar) IN_MEMORY(ROUND_TRIP, short) IN_MEMORY(ROUND_TRIP, ushort)
    IN_MEMORY(ROUND_TRIP, int) IN_MEMORY(ROUND_TRIP, uint) IN_MEMORY(ROUND_TRIP, longlong)
    IN_MEMORY(ROUND_TRIP, ulonglong) IN_MEMORY(ROUND_TRIP, float) IN_MEMORY(ROUND_TRIP, double)
  }
  report("arrays", sum);
  return 0;
}

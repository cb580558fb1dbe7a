/* Reads and writes columns of every type in a file as every type in memory, with and without scaling and blanks. */
#include "fitsio2.h"
#include "workload.h"

enum { MOST = 2000, BLANK = 77 };

#define IN_MEMORY(op)                                                                                     \
  op(i1, unsigned char) op(s1, signed char) op(i2, short) op(u2, unsigned short) op(int, int)             \
  op(uint, unsigned) op(i4, long) op(u4, unsigned long) op(i8, LONGLONG) op(u8, ULONGLONG) op(r4, float) \
  op(r8, double)

#define COLUMN(name, type) static type column_##name[MOST];
IN_MEMORY(COLUMN)

static long n;
static double scale, zero;
static int checks, any, status;
static char blanks[MOST];
static uint64_t sum;
static void *out;

__attribute__((noinline)) static void keep(size_t size) { sum = fold_bytes(sum, out, (size_t)n * size); }

#define READ(from, source, name, type, ...) \
  fff##from##name(column_##source, n, scale, zero, checks, __VA_ARGS__, blanks, &any, out, &status), keep(sizeof(type));
#define READ_ALL(name, type)                                                                      \
  READ(i1, i1, name, type, BLANK, 0) READ(i2, i2, name, type, BLANK, 0)                           \
  READ(i4, int, name, type, BLANK, 0) READ(i8, i8, name, type, BLANK, 0) READ(r4, r4, name, type, 0) \
  READ(r8, r8, name, type, 0)
#define WRITE(name, to, bytes) ff##name##f##to(column_##name, n, scale, zero, out, &status), keep(bytes);
#define WRITE_ALL(name, type) \
  WRITE(name, i1, 1) WRITE(name, i2, 2) WRITE(name, i4, 4) WRITE(name, i8, 8) WRITE(name, r4, 4) WRITE(name, r8, 8)

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  REQUIRE(work.size >= 4 && work.size <= MOST);
  out = NEW(double, MOST);
  for (size_t at = 0; at < MOST; at++) {
    size_t value = below(&work.random, 100);
#define FILL(name, type) column_##name[at] = (type)value;
    IN_MEMORY(FILL)
  }
  for (size_t round = 0; round < 4 * work.rounds; round++) {
    n = (long)(work.size - below(&work.random, work.size / 4));
    scale = round % 2 ? 1 : 0.875, zero = 0, checks = round % 4 / 2;
    IN_MEMORY(READ_ALL)
    if (!checks) {
      IN_MEMORY(WRITE_ALL)
    }
  }
  report("columns", fold(sum, (uint64_t)status));
  return 0;
}

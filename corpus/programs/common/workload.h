/* What every driver needs, in C and C++: arguments, seeded random numbers, checksums. */
#ifndef FORKWISE_WORKLOAD_H
#define FORKWISE_WORKLOAD_H

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(type, count) ((type *)allocate(sizeof(type), (count)))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

typedef struct {
  uint64_t state;
} Random;

typedef struct {
  Random random;
  size_t size;
  size_t rounds;
} Workload;

static inline void fail(const char *condition, int line) {
  fprintf(stderr, "line %d: %s does not hold\n", line, condition);
  exit(1);
}

static inline void *allocate(size_t size, size_t count) {
  void *memory = calloc(count ? count : 1, size);
  REQUIRE(memory != NULL);
  return memory;
}

static inline Workload read_workload(int argc, char **argv) {
  if (argc != 4 || atol(argv[2]) < 1 || atol(argv[3]) < 0) {
    fprintf(stderr, "usage: %s SEED SIZE ROUNDS\n", argv[0]);
    exit(2);
  }
  Workload workload = {{strtoull(argv[1], NULL, 10)}, (size_t)atol(argv[2]), (size_t)atol(argv[3])};
  return workload;
}

/* rand() differs between C libraries. Draw once per statement: the order of operands is unspecified. */
static inline uint32_t draw(Random *random) {
  random->state = random->state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(random->state >> 32);
}

static inline size_t below(Random *random, size_t limit) { return (size_t)((uint64_t)draw(random) * limit >> 32); }

static inline double uniform(Random *random) { return draw(random) / 2147483648.0 - 1.0; }

/* Small values are the most common, as with word frequencies and message sizes. */
static inline size_t skewed(Random *random, size_t limit) {
  return below(random, 1 + below(random, 1 + below(random, limit)));
}

static inline uint64_t fold(uint64_t sum, uint64_t value) {
  sum = (sum ^ value) * 0x9e3779b97f4a7c15u + 1;
  return sum ^ sum >> 29;
}

/* A word at a time, so that checking costs far less than the work that it checks. */
static inline uint64_t fold_bytes(uint64_t sum, const void *data, size_t size) {
  const unsigned char *bytes = (const unsigned char *)data;
  uint64_t word, plain = 0, weighted = 0;
  size_t at = 0;
  for (; at + 8 <= size; at += 8) {
    memcpy(&word, bytes + at, 8);
    plain += word;
    weighted += plain ^ plain >> 31;
  }
  for (; at < size; at++)
    sum = fold(sum, bytes[at]);
  return fold(fold(fold(sum, plain), weighted), size);
}

static inline void report(const char *label, uint64_t sum) { printf("%s %016" PRIx64 "\n", label, sum); }

#endif

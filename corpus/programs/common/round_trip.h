/* The workload of every compressor: pack and unpack one large input and several small ones, at each level. */
#ifndef FORKWISE_ROUND_TRIP_H
#define FORKWISE_ROUND_TRIP_H

#include "text.h"

/* Both return the number of bytes written. */
typedef size_t Pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity);
typedef size_t Unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity);

/* Slow levels get a part of the input, so that they do not crowd out the fast ones. */
typedef struct {
  int level;
  size_t percent;
} Level;

static inline void round_trips(Workload work, const Level *levels, size_t count, Pack *pack, Unpack *unpack,
                               int reads_per_write) {
  Text input = mixed_data(&work.random, work.size);
  size_t capacity = 2 * work.size + 4096;
  uint8_t *packed = NEW(uint8_t, capacity), *unpacked = NEW(uint8_t, capacity);
  for (size_t i = 0; i < count; i++) {
    uint64_t sum = 0;
    size_t most = work.size * levels[i].percent / 100;
    for (size_t piece = 0; piece < 4 * work.rounds; piece++) {
      size_t size = piece % 4 ? 1 + skewed(&work.random, most) : most;
      const uint8_t *start = (const uint8_t *)input.data + below(&work.random, work.size - size + 1);
      size_t packed_size = pack(levels[i].level, start, size, packed, capacity);
      sum = fold_bytes(sum, packed, packed_size);
      for (int read = 0; read < reads_per_write; read++)
        REQUIRE(unpack(packed, packed_size, unpacked, capacity) == size);
      REQUIRE(memcmp(start, unpacked, size) == 0);
    }
    printf("level %d", levels[i].level);
    report("", sum);
  }
  free(input.data);
  free(packed);
  free(unpacked);
}

#endif

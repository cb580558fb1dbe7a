/* Round trips through LZ4's fast, high-compression and optimal parsers. */
#include "lz4.h"
#include "lz4hc.h"
#include "round_trip.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  int written = level < 0 ? LZ4_compress_fast((const char *)in, (char *)out, (int)size, (int)capacity, -level)
                          : LZ4_compress_HC((const char *)in, (char *)out, (int)size, (int)capacity, level);
  REQUIRE(written > 0);
  return (size_t)written;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  return (size_t)LZ4_decompress_safe((const char *)in, (char *)out, (int)size, (int)capacity);
}

int main(int argc, char **argv) {
  static const Level levels[] = {{-1, 100}, {-4, 100}, {3, 30}, {9, 12}, {11, 5}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 3);
  return 0;
}

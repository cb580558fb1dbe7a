/* Round trips through Zstandard's fast, double-hash, lazy and optimal strategies. */
#include "round_trip.h"
#include "zstd.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  size_t written = ZSTD_compress(out, capacity, in, size, level);
  REQUIRE(!ZSTD_isError(written));
  return written;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  return ZSTD_decompress(out, capacity, in, size);
}

int main(int argc, char **argv) {
  static const Level levels[] = {{1, 100}, {3, 100}, {7, 40}, {12, 15}, {17, 6}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 2);
  return 0;
}

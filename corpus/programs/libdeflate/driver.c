/* zlib round trips through the fastest, greedy, lazy and near-optimal parsers. */
#include "libdeflate.h"
#include "round_trip.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
  REQUIRE(compressor != NULL);
  size_t written = libdeflate_zlib_compress(compressor, in, size, out, capacity);
  libdeflate_free_compressor(compressor);
  return written;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  size_t written = 0;
  REQUIRE(decompressor != NULL);
  REQUIRE(libdeflate_zlib_decompress(decompressor, in, size, out, capacity, &written) == LIBDEFLATE_SUCCESS);
  libdeflate_free_decompressor(decompressor);
  return written;
}

int main(int argc, char **argv) {
  static const Level levels[] = {{1, 100}, {3, 70}, {6, 60}, {9, 25}, {11, 10}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 2);
  return 0;
}

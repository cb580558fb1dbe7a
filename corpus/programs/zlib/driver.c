/* Round trips through zlib's greedy and lazy matching. */
#include "round_trip.h"
#include "zlib.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  uLongf written = capacity;
  REQUIRE(compress2(out, &written, in, size, level) == Z_OK);
  return written;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  uLongf written = capacity;
  REQUIRE(uncompress(out, &written, in, size) == Z_OK);
  return written;
}

int main(int argc, char **argv) {
  static const Level levels[] = {{1, 100}, {6, 60}, {9, 20}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 2);
  return 0;
}

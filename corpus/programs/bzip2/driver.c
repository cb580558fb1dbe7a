/* Round trips through bzip2 with small and large blocks. */
#include "bzlib.h"
#include "round_trip.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  unsigned written = (unsigned)capacity;
  REQUIRE(BZ2_bzBuffToBuffCompress((char *)out, &written, (char *)in, (unsigned)size, level, 0, 0) == BZ_OK);
  return written;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  unsigned written = (unsigned)capacity;
  REQUIRE(BZ2_bzBuffToBuffDecompress((char *)out, &written, (char *)in, (unsigned)size, 0, 0) == BZ_OK);
  return written;
}

int main(int argc, char **argv) {
  static const Level levels[] = {{1, 60}, {9, 100}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 1);
  return 0;
}

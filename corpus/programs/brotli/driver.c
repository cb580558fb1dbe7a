/* Round trips through Brotli's one-pass, two-pass, hashing and optimal encoders. */
#include "brotli/decode.h"
#include "brotli/encode.h"
#include "round_trip.h"

static size_t pack(int level, const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  REQUIRE(BrotliEncoderCompress(level, 19, BROTLI_MODE_GENERIC, size, in, &capacity, out));
  return capacity;
}

static size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t capacity) {
  REQUIRE(BrotliDecoderDecompress(size, in, &capacity, out) == BROTLI_DECODER_RESULT_SUCCESS);
  return capacity;
}

int main(int argc, char **argv) {
  static const Level levels[] = {{0, 100}, {1, 100}, {4, 60}, {6, 40}, {10, 3}};
  round_trips(read_workload(argc, argv), levels, COUNT(levels), pack, unpack, 1);
  return 0;
}

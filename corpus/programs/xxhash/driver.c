/* Hashes keys, messages and streams of mixed lengths with all four xxHash functions. */
#include "text.h"
#include "xxh_x86dispatch.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text input = mixed_data(&work.random, 2 * work.size + 300);
  XXH3_state_t *stream = XXH3_createState();
  REQUIRE(stream != NULL && XXH3_64bits_reset(stream) == XXH_OK);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    const char *start = input.data + below(&work.random, work.size);
    size_t size = skewed(&work.random, round % 4 ? 300 : work.size);
    sum += XXH32(start, size, (uint32_t)round) + XXH64(start, size, round);
    sum += XXH3_64bits_withSeed(start, size, round) + XXH3_128bits(start, size).high64;
    XXH3_64bits_update(stream, start, size);
  }
  report("hashes", fold(sum, XXH3_64bits_digest(stream)));
  XXH3_freeState(stream);
  free(input.data);
  return 0;
}

/* Builds and searches suffix arrays, and inverts the Burrows-Wheeler transform. */
#include "divsufsort.h"
#include "text.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text input = mixed_data(&work.random, work.size);
  saidx_t *suffixes = NEW(saidx_t, work.size + 1);
  sauchar_t *transformed = NEW(sauchar_t, work.size), *restored = NEW(sauchar_t, work.size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    size_t skipped = below(&work.random, work.size * 3 / 4);
    const sauchar_t *text = (const sauchar_t *)input.data + skipped;
    saidx_t size = (saidx_t)(work.size - skipped), first;
    REQUIRE(divsufsort(text, suffixes, size) == 0);
    sum = fold_bytes(sum, suffixes, (size_t)size * sizeof *suffixes);
    for (saidx_t query = 0; query < size / 40; query++) {
      const sauchar_t *pattern = text + below(&work.random, (size_t)size - 20);
      sum = fold(sum, (uint64_t)sa_search(text, size, pattern, 3 + query % 17, suffixes, size, &first));
    }
    saidx_t primary = divbwt(text, transformed, suffixes, size);
    REQUIRE(inverse_bw_transform(transformed, restored, suffixes, size, primary) == 0);
    REQUIRE(memcmp(text, restored, (size_t)size) == 0);
  }
  report("suffixes", sum);
  free(input.data);
  free(suffixes);
  free(transformed);
  free(restored);
  return 0;
}

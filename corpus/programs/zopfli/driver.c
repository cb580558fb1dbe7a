/* Compresses to gzip and zlib. Zopfli has no decoder. */
#include "text.h"
#include "zopfli.h"

static uint64_t compress(uint64_t sum, Random *random, size_t size, ZopfliFormat format, int most_blocks) {
  Text input = mixed_data(random, size);
  ZopfliOptions options;
  ZopfliInitOptions(&options);
  options.numiterations = 8;
  options.blocksplitting = most_blocks > 1;
  options.blocksplittingmax = most_blocks;
  unsigned char *packed = NULL;
  size_t packed_size = 0;
  ZopfliCompress(&options, format, (unsigned char *)input.data, input.size, &packed, &packed_size);
  sum = fold_bytes(sum, packed, packed_size);
  free(packed);
  free(input.data);
  return sum;
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  uint64_t sum = 0;
  /* A split costs the same at any size, so on inputs this small it would crowd out the search for matches. */
  for (size_t round = 0; round < work.rounds; round++)
    sum = compress(sum, &work.random, work.size, round % 2 ? ZOPFLI_FORMAT_ZLIB : ZOPFLI_FORMAT_GZIP, round ? 1 : 2);
  report("packed", sum);
  return 0;
}

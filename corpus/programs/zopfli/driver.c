/* Compresses to gzip and zlib, with few and with many passes. Zopfli has no decoder. */
#include "text.h"
#include "zopfli.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    Text input = mixed_data(&work.random, work.size);
    ZopfliOptions options;
    ZopfliInitOptions(&options);
    options.numiterations = round % 2 ? 5 : 15;
    unsigned char *packed = NULL;
    size_t size = 0;
    ZopfliCompress(&options, round % 2 ? ZOPFLI_FORMAT_ZLIB : ZOPFLI_FORMAT_GZIP, (unsigned char *)input.data,
                   input.size, &packed, &size);
    sum = fold_bytes(sum, packed, size);
    free(packed);
    free(input.data);
  }
  report("packed", sum);
  return 0;
}

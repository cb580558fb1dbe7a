/* Runs every TSVC kernel. Checksums go to standard output, and each kernel's own time to regions.tsv. */
#include "hooks.h"
#include "iterations.h"
#include "regions.h"

int initialise_arrays(const char *name);
float calc_checksum(const char *name);

static Entry *entries[COUNT(repetitions)];
static double scale;
static const char *running;
static uint64_t started, finished;

void register_entry(int position, Entry *entry) {
  REQUIRE((size_t)position < COUNT(entries));
  entries[position] = entry;
}

/* Weak, so that it stays opaque under link-time optimisation too. */
__attribute__((weak)) int barrier(float *a, float *b, float *c, float *d, float *e, void *aa, void *bb, void *cc,
                                  float s) {
  (void)a, (void)b, (void)c, (void)d, (void)e, (void)aa, (void)bb, (void)cc, (void)s;
  return 0;
}

double start_kernel(const char *name) {
  size_t row = 0;
  while (strcmp(repetitions[row].kernel, name) != 0)
    REQUIRE(++row < COUNT(repetitions));
  initialise_arrays(name);
  running = name;
  finished = 0;
  started = nanoseconds();
  return scale * repetitions[row].iterations;
}

float finish_kernel(const char *name) {
  finished = nanoseconds();
  return calc_checksum(name);
}

/* A NaN's sign and payload may differ between two correct builds. */
static uint32_t bits(float value) {
  uint32_t word;
  memcpy(&word, &value, sizeof word);
  return value == value ? word : 0x7fc00000;
}

/* TSVC's own checksum is a sum in single precision, which rounds most errors away. */
static uint64_t fold_arrays(void) {
  uint64_t sum = 0;
  for (const Array *array = written_arrays; array->data; array++) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < array->count; i++)
      total += bits(array->data[i]) ^ i;
    sum = fold(sum, total);
  }
  return sum;
}

void time_kernel(Kernel *kernel, struct args_t *arguments) {
  float result = kernel(arguments);
  /* Reductions return their result without asking for a checksum. */
  uint64_t end = finished ? finished : nanoseconds();
  report_region(running, end - started, fold(fold_arrays(), bits(result)));
}

int main(int argc, char **argv) {
  if (argc != 2 || (scale = atof(argv[1])) <= 0) {
    fprintf(stderr, "usage: %s SCALE\n", argv[0]);
    return 2;
  }
  for (size_t i = 0; i < COUNT(entries); i++) {
    REQUIRE(entries[i] != NULL);
    entries[i]();
  }
  return 0;
}

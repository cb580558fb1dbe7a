/* For working sets of growing size, prints the bytes, the nanoseconds of a dependent load, and the GB/s of a read. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { SMALLEST = 4 << 10, LARGEST = 256 << 20, WORDS_IN_LINE = 8, LOADS = 100000, READ_BYTES = 8 << 20, TRIES = 3 };

static volatile uint64_t sink;

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Sattolo's shuffle makes one cycle through all lines, in an order that no prefetcher can guess. */
static void chain(uint64_t *words, size_t lines) {
  for (size_t line = 0; line < lines; line++)
    words[line * WORDS_IN_LINE] = line * WORDS_IN_LINE;
  for (size_t line = lines - 1; line > 0; line--) {
    uint64_t *one = &words[line * WORDS_IN_LINE], *other = &words[(size_t)random() % line * WORDS_IN_LINE], kept = *one;
    *one = *other;
    *other = kept;
  }
}

static double latency(const uint64_t *words) {
  uint64_t at = sink;
  double start = nanoseconds();
  for (int load = 0; load < LOADS; load++)
    at = words[at];
  sink = at;
  return (nanoseconds() - start) / LOADS;
}

static double bandwidth(const uint64_t *words, size_t bytes) {
  size_t passes = 1 + READ_BYTES / bytes;
  double start = nanoseconds();
  for (size_t pass = 0; pass < passes; pass++) {
    uint64_t total = 0;
    for (size_t word = 0; word < bytes / sizeof *words; word++)
      total += words[word];
    __asm__ volatile("" : : "r"(total) : "memory");
  }
  return (double)(passes * bytes) / (nanoseconds() - start);
}

int main(void) {
  uint64_t *words = mmap(NULL, LARGEST, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (words == MAP_FAILED) {
    perror("mmap");
    return 1;
  }
  /* Misses in the TLB would look like one more cache. */
  madvise(words, LARGEST, MADV_HUGEPAGE);
  for (size_t power = SMALLEST; power <= LARGEST; power *= 2)
    for (size_t bytes = power; bytes < 2 * power && bytes <= LARGEST; bytes += power / 2) {
      chain(words, bytes / sizeof *words / WORDS_IN_LINE);
      double least = 1e9, most = 0;
      sink = 0;
      for (int attempt = 0; attempt < TRIES; attempt++) {
        double speed = bandwidth(words, bytes), delay = latency(words);
        least = delay < least ? delay : least;
        most = speed > most ? speed : most;
      }
      printf("%zu %f %f\n", bytes, least, most);
    }
}

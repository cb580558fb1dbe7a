/* For a suite that times each of its kernels, and writes the times to regions.tsv. */
#ifndef FORKWISE_REGIONS_H
#define FORKWISE_REGIONS_H

#include <time.h>

#include "workload.h"

static inline uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void report_region(const char *name, uint64_t elapsed, uint64_t sum) {
  static FILE *regions;
  REQUIRE(regions || (regions = fopen("regions.tsv", "w")));
  fprintf(regions, "%s\t%" PRIu64 "\n", name, elapsed);
  report(name, sum);
}

#ifdef __cplusplus
/* Each kernel is a function of its own, as it would be in a program. The first call only warms the caches. */
template <typename Kernel, typename Sum> static void timed(const char *name, size_t calls, Kernel kernel, Sum sum) {
  void (*volatile call)(Kernel &) = [](Kernel &each) { each(); };
  call(kernel);
  uint64_t started = nanoseconds();
  for (size_t done = 0; done < calls; done++)
    call(kernel);
  uint64_t elapsed = nanoseconds() - started;
  report_region(name, elapsed, sum());
}
#endif

#endif

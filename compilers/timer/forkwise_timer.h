/* What the instrumentation pass and the timer runtime agree on. */
#ifndef FORKWISE_TIMER_H
#define FORKWISE_TIMER_H

#include <stdint.h>

#define FORKWISE_MAX_FORKS 48
#define FORKWISE_BUCKETS 16
#define FORKWISE_UNIT_SECTION "forkwise_units"
#define FORKWISE_COUNTER_SECTION "forkwise_counters"

/* The samples of one fork whose trip counts have the same binary logarithm. */
struct forkwise_cell {
  uint64_t samples, rejected, ticks, iterations, segments;
};

/* The compiler allocates one, zeroed, for each forked site, so the runtime never allocates. */
struct forkwise_state {
  uint32_t busy, current, position, burst_entries;
  uint64_t burst_ticks, random, all_ticks, all_entries;
  uint8_t order[FORKWISE_MAX_FORKS];
  uint8_t warm[FORKWISE_MAX_FORKS];
  struct forkwise_cell cells[FORKWISE_MAX_FORKS][FORKWISE_BUCKETS];
};

struct forkwise_unit {
  uint64_t site, forks;
  struct forkwise_state *state;
};

/* `anchor` points at forkwise_anchor, which makes the linker take the runtime from its archive. */
struct forkwise_counter {
  uint64_t site, entries, iterations, invocations;
  const char *anchor;
};

#endif

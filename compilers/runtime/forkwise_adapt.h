/* What the tuned plugin and the runtime agree on, for loops that choose their fork as the program runs. */
#ifndef FORKWISE_ADAPT_H
#define FORKWISE_ADAPT_H

#include <stdint.h>

#define FORKWISE_ADAPT_FORKS 4
#define FORKWISE_ADAPT_BURSTS 7
/* Once a loop has settled, one entry in this many is timed, or fewer. */
#define FORKWISE_ADAPT_GAP 256

/* Each thread has one for each site, zeroed, so nothing is shared and nothing is locked. */
struct forkwise_adaptive {
  /* Entries until the next timed one. It comes first, where the plugin looks for it. */
  int32_t countdown;
  uint32_t current;
  uint32_t settled, winner, gap, entry, burst;
  uint64_t started, ticks, iterations;
  /* For each fork and burst: ticks per iteration, and iterations per entry. */
  float costs[FORKWISE_ADAPT_FORKS][FORKWISE_ADAPT_BURSTS], lengths[FORKWISE_ADAPT_BURSTS];
  /* Their medians for the winner, when it was chosen. */
  float cost, length;
};

#endif

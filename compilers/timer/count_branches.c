/* What a branch-counting build calls at each site. The timer's runtime writes the counters out. */
#include "forkwise_timer.h"

static unsigned char states[1 << 22];
static uint64_t history;

/* Threads may lose an update now and then, which barely moves a ratio. */
void forkwise_count_branch(struct forkwise_counter *counter, int went_left) {
  counter->entries++;
  counter->iterations += went_left;
  unsigned char *state = &states[((counter->site ^ (history & 0xffff)) * 0x9e3779b97f4a7c15ull) >> 42];
  counter->invocations += *state && (*state > 2) != went_left;
  *state = !*state ? 2 + went_left : went_left ? *state + (*state < 4) : *state - (*state > 1);
  history = history << 1 | went_left;
}

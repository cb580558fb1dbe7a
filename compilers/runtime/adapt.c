/* Times a loop's forks briefly, settles on the fastest, and looks again when the loop's behaviour changes. */
#define _GNU_SOURCE
#include "forkwise_adapt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define PROBE __attribute__((preserve_most, visibility("hidden")))
#else
#define PROBE __attribute__((visibility("hidden")))
#endif

/* The first entry of a burst warms the fork up, and is not counted. */
enum { BURST_ENTRIES = 5, LONGEST_GAP = 16 * FORKWISE_ADAPT_GAP };
/* The first fork is the one that tuning found best, so another must beat it by this much. */
static const float MARGIN = 1.02f;
static const float CHANGED_COST = 1.5f, CHANGED_LENGTH = 2;

static uint64_t now(void) {
#ifdef __x86_64__
  uint32_t low, high;
  __asm__ volatile("lfence\n\trdtsc\n\tlfence" : "=a"(low), "=d"(high) : : "memory");
  return (uint64_t)high << 32 | low;
#else
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
#endif
}

static float median(float values[FORKWISE_ADAPT_BURSTS]) {
  for (int end = 1; end < FORKWISE_ADAPT_BURSTS; end++)
    for (int at = end; at > 0 && values[at] < values[at - 1]; at--) {
      float moved = values[at];
      values[at] = values[at - 1];
      values[at - 1] = moved;
    }
  return values[FORKWISE_ADAPT_BURSTS / 2];
}

static int differs(float one, float other, float factor) { return one > factor * other || other > factor * one; }

/* A line for `forkwise knowledge import`, in whole numbers because of locales. */
static void report(const char *site, uint32_t fork, float length, float speedup) {
  int saved = errno;
  const char *path = secure_getenv("FORKWISE_FEEDBACK");
  int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1;
  if (file >= 0) {
    dprintf(file, "forkwise-feedback 1\t%s\t%u\t%llu\t%llu\t%ld-%llu\n", site, fork, (unsigned long long)length,
            (unsigned long long)(1000 * speedup), (long)getpid(), (unsigned long long)now());
    close(file);
  }
  errno = saved;
}

static void settle(struct forkwise_adaptive *state, uint32_t forks, const char *site) {
  float first = median(state->costs[0]), to_beat = first / MARGIN;
  uint32_t winner = 0;
  for (uint32_t fork = 1; fork < forks; fork++)
    if (median(state->costs[fork]) < to_beat) {
      to_beat = median(state->costs[fork]);
      winner = fork;
    }
  /* A loop that keeps changing without changing its winner is watched less and less. */
  if (state->gap && winner == state->winner)
    state->gap = state->gap < LONGEST_GAP ? 2 * state->gap : LONGEST_GAP;
  else
    state->gap = FORKWISE_ADAPT_GAP;
  state->current = state->winner = winner;
  state->cost = median(state->costs[winner]);
  state->length = median(state->lengths);
  state->settled = 1;
  report(site, winner, state->length, first / state->cost);
}

static void end_burst(struct forkwise_adaptive *state, uint32_t forks, const char *site) {
  state->costs[state->current][state->burst] = (float)(state->ticks + 1) / (float)state->iterations;
  state->lengths[state->burst] = (float)state->iterations / (BURST_ENTRIES - 1);
  state->ticks = state->iterations = state->entry = 0;
  if (!state->settled && (state->current = (state->current + 1) % forks) != 0)
    return;
  if ((state->burst = (state->burst + 1) % FORKWISE_ADAPT_BURSTS) != 0)
    return;
  if (!state->settled)
    settle(state, forks, site);
  else if (differs(median(state->costs[state->current]), state->cost, CHANGED_COST) ||
           differs(median(state->lengths), state->length, CHANGED_LENGTH))
    state->settled = state->current = 0;
}

PROBE void forkwise_adapt_begin(struct forkwise_adaptive *state) { state->started = now(); }

PROBE void forkwise_adapt_end(struct forkwise_adaptive *state, uint64_t iterations, uint32_t forks, const char *site) {
  uint64_t ticks = now() - state->started;
  if (state->entry++ > 0) {
    state->ticks += ticks;
    state->iterations += iterations ? iterations : 1;
  }
  if (state->entry >= BURST_ENTRIES)
    end_burst(state, forks, site);
  state->countdown = state->settled ? (int32_t)state->gap : 0;
}

/* Picks forks, times them, and writes the totals into the folder $FORKWISE_TIMINGS at exit. */
#define _GNU_SOURCE
#include "forkwise_timer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Calls from measured code must disturb its registers as little as possible. */
#if defined(__x86_64__) || defined(__aarch64__)
#define PROBE __attribute__((preserve_most, visibility("hidden")))
#else
#define PROBE __attribute__((visibility("hidden")))
#endif
#define LINKER_MADE __attribute__((weak, visibility("hidden")))

enum {
  /* A fork stays for a short burst, so that it runs with warm caches and predictors as it would alone. */
  BURST_TICKS = 20000,
  BURST_ENTRIES = 64,
  /* Bursts start at one entry and grow, so that a site that is rarely entered still reaches every fork. */
  ROUNDS_PER_BURST_ENTRY = 8,
  WARMING_BURST_ENTRIES = 4,
  OUTLIER_FACTOR = 3,
  OUTLIER_SLACK_TICKS = 1000,
  YOUNG_CELL_SAMPLES = 4,
};

extern struct forkwise_unit __start_forkwise_units[] LINKER_MADE, __stop_forkwise_units[] LINKER_MADE;
extern struct forkwise_counter __start_forkwise_counters[] LINKER_MADE, __stop_forkwise_counters[] LINKER_MADE;
__attribute__((visibility("hidden"))) const char forkwise_anchor = 0;

static uint64_t seed, first_tick, first_nanosecond;
static char folder[4096];

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

PROBE __attribute__((noinline)) uint64_t forkwise_now(void) {
#if defined(__x86_64__) && !defined(FORKWISE_MONOTONIC_CLOCK)
  /* rdtscp waits for earlier instructions; lfence holds back later ones. */
  uint32_t low, high;
  __asm__ volatile("rdtscp\n\tlfence" : "=a"(low), "=d"(high) : : "rcx", "memory");
  return (uint64_t)high << 32 | low;
#else
  return nanoseconds();
#endif
}

PROBE uint32_t forkwise_choose(const struct forkwise_unit *unit) {
  return __atomic_load_n(&unit->state->current, __ATOMIC_RELAXED);
}

static uint64_t next_random(const struct forkwise_unit *unit) {
  uint64_t x = (unit->state->random += 0x9e3779b97f4a7c15u) ^ seed ^ unit->site;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
  x = (x ^ x >> 27) * 0x94d049bb133111ebu;
  return x ^ x >> 31;
}

/* Each round visits every fork once in a new order: balanced, and never in step with a periodic caller. */
static void next_burst(const struct forkwise_unit *unit) {
  struct forkwise_state *state = unit->state;
  if (state->position == 0) {
    for (uint32_t i = 0; i < unit->forks; i++) {
      uint32_t j = (uint32_t)(next_random(unit) % (i + 1));
      state->order[i] = state->order[j];
      state->order[j] = (uint8_t)i;
    }
    state->position = (uint32_t)unit->forks;
  }
  __atomic_store_n(&state->current, state->order[--state->position], __ATOMIC_RELAXED);
  state->burst_ticks = state->burst_entries = 0;
}

static void add_sample(struct forkwise_cell *cell, uint64_t ticks, uint64_t iterations, uint64_t segments) {
  if (cell->samples) {
    double expected = (double)cell->ticks / (double)cell->iterations * (double)iterations;
    if ((double)ticks > OUTLIER_FACTOR * expected + OUTLIER_SLACK_TICKS) {
      cell->rejected++;
      return;
    }
    /* The first samples had nothing to be compared with, and may be the outliers themselves. */
    if (cell->samples < YOUNG_CELL_SAMPLES && expected > OUTLIER_FACTOR * (double)ticks + OUTLIER_SLACK_TICKS)
      *cell = (struct forkwise_cell){.rejected = cell->rejected + cell->samples};
  }
  cell->samples++;
  cell->ticks += ticks;
  cell->iterations += iterations;
  cell->segments += segments;
}

PROBE void forkwise_record(const struct forkwise_unit *unit, uint32_t fork, uint64_t ticks, uint64_t iterations,
                           uint64_t segments) {
  struct forkwise_state *state = unit->state;
  /* Losing a sample is harmless. Waiting could deadlock a signal handler. */
  if ((int64_t)ticks < 0 || __atomic_exchange_n(&state->busy, 1, __ATOMIC_ACQUIRE))
    return;
  if (iterations == 0)
    iterations = 1;
  uint64_t burst_limit = 1 + state->all_entries / (unit->forks * ROUNDS_PER_BURST_ENTRY);
  /* Judged by the site's mean and not by this sample, which would keep only the slow ones. */
  int warms_burst = state->burst_entries == 0 && burst_limit >= WARMING_BURST_ENTRIES &&
                    state->all_ticks < state->all_entries * (BURST_TICKS / 2);
  if (state->warm[fork] && !warms_burst) {
    int bucket = 63 - __builtin_clzll(iterations);
    add_sample(&state->cells[fork][bucket < FORKWISE_BUCKETS ? bucket : FORKWISE_BUCKETS - 1], ticks, iterations,
               segments);
  }
  state->warm[fork] = 1;
  state->all_ticks += ticks;
  state->all_entries++;
  state->burst_ticks += ticks;
  state->burst_entries++;
  if (state->burst_entries >= burst_limit || state->burst_entries >= BURST_ENTRIES || state->burst_ticks >= BURST_TICKS)
    next_burst(unit);
  __atomic_store_n(&state->busy, 0, __ATOMIC_RELEASE);
}

/* The child of fork() writes a file of its own, so it must not repeat its parent's samples. */
static void forget_parent(void) {
  for (struct forkwise_unit *unit = __start_forkwise_units; unit != __stop_forkwise_units; unit++) {
    memset(unit->state->cells, 0, sizeof unit->state->cells);
    unit->state->busy = 0;
  }
  for (struct forkwise_counter *counter = __start_forkwise_counters; counter != __stop_forkwise_counters; counter++)
    counter->entries = counter->iterations = counter->invocations = 0;
}

__attribute__((constructor(101))) static void start(void) {
  const char *target = getenv("FORKWISE_TIMINGS"), *given_seed = getenv("FORKWISE_SEED");
  if (target)
    snprintf(folder, sizeof folder, "%s", target);
  seed = given_seed ? strtoull(given_seed, NULL, 10) : 0;
  first_nanosecond = nanoseconds();
  first_tick = forkwise_now();
  pthread_atfork(NULL, NULL, forget_parent);
}

static double probe_ticks(void) {
  enum { BATCHES = 16, PROBES = 64 };
  uint64_t least = UINT64_MAX;
  for (int batch = 0; batch < BATCHES; batch++) {
    uint64_t before = forkwise_now(), after = before;
    for (int probe = 0; probe < PROBES; probe++)
      after = forkwise_now();
    if (after - before < least)
      least = after - before;
  }
  return (double)least / PROBES;
}

static void write_cells(FILE *out, const struct forkwise_unit *unit) {
  for (unsigned fork = 0; fork < unit->forks; fork++)
    for (unsigned bucket = 0; bucket < FORKWISE_BUCKETS; bucket++) {
      const struct forkwise_cell *cell = &unit->state->cells[fork][bucket];
      if (cell->samples)
        fprintf(out, "cell %016llx %u %u %llu %llu %llu %llu %llu\n", (unsigned long long)unit->site, fork, bucket,
                (unsigned long long)cell->samples, (unsigned long long)cell->rejected, (unsigned long long)cell->ticks,
                (unsigned long long)cell->iterations, (unsigned long long)cell->segments);
    }
}

__attribute__((destructor(101))) static void finish(void) {
  char path[sizeof folder + 32];
  if (!folder[0])
    return;
  snprintf(path, sizeof path, "%s/timings-XXXXXX", folder);
  int descriptor = mkstemp(path);
  FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!out) {
    perror("forkwise: cannot write the timings");
    return;
  }
  /* Whole numbers only: the program may have set a locale with a decimal comma. */
  unsigned long long probe = (unsigned long long)(probe_ticks() + 0.5);
  unsigned long long ticks = forkwise_now() - first_tick, elapsed = nanoseconds() - first_nanosecond;
  fprintf(out, "forkwise-timings 1\nclock %llu %llu %llu\n", ticks, elapsed, probe);
  for (const struct forkwise_unit *unit = __start_forkwise_units; unit != __stop_forkwise_units; unit++) {
    /* Other threads may still run. Taking the lock for good stops their updates. */
    for (int tries = 0; tries < 100 && __atomic_exchange_n(&unit->state->busy, 1, __ATOMIC_ACQUIRE); tries++)
      usleep(100);
    write_cells(out, unit);
  }
  for (const struct forkwise_counter *c = __start_forkwise_counters; c != __stop_forkwise_counters; c++)
    if (c->entries)
      fprintf(out, "count %016llx %llu %llu %llu\n", (unsigned long long)c->site, (unsigned long long)c->entries,
              (unsigned long long)c->iterations, (unsigned long long)c->invocations);
  fputs("end\n", out);
  fclose(out);
}

/* Preloaded into a workload, it samples where the processor time goes. Each process appends a line to
   $FORKWISE_SAMPLES: its samples in all, in the allocator and elsewhere in the system's libraries, and its peak
   resident kilobytes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_SAMPLES = 1 << 14 };

static void *places[MOST_SAMPLES];
static atomic_uint taken;
static pid_t sampled;
static _Thread_local volatile int allocating __attribute__((tls_model("initial-exec")));

#define NEXT(name)                                                                                                     \
  static __typeof__(name) *next;                                                                                       \
  if (!next)                                                                                                           \
  next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

void *malloc(size_t size) {
  NEXT(malloc);
  allocating++;
  void *block = next(size);
  allocating--;
  return block;
}

void *realloc(void *old, size_t size) {
  NEXT(realloc);
  allocating++;
  void *block = next(old, size);
  allocating--;
  return block;
}

void free(void *block) {
  NEXT(free);
  allocating++;
  next(block);
  allocating--;
}

static void sample(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
  void *place = (void *)registers->gregs[REG_RIP];
#else
  void *place = (void *)registers->pc;
#endif
  unsigned index = taken++;
  if (index < MOST_SAMPLES)
    places[index] = allocating ? NULL : place;
}

__attribute__((constructor)) static void start(void) {
  /* A timer of this kind ends with exec. This signal is ignored by a program that resets its handlers. */
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
  struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART};
  struct itimerspec often = {.it_interval.tv_nsec = 1000000, .it_value.tv_nsec = 1000000};
  timer_t timer;
  if (!sigaction(SIGURG, &action, NULL) && !timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) &&
      !timer_settime(timer, 0, &often, NULL))
    sampled = getpid();
}

static unsigned long peak_kilobytes(void) {
  unsigned long peak = 0;
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status))
    sscanf(line, "VmHWM: %lu", &peak);
  if (status)
    fclose(status);
  return peak;
}

__attribute__((destructor)) static void report(void) {
  const char *path = getenv("FORKWISE_SAMPLES");
  FILE *out = path && sampled == getpid() ? fopen(path, "a") : NULL;
  if (!out)
    return;
  unsigned count = taken < MOST_SAMPLES ? taken : MOST_SAMPLES, in_allocator = 0, in_libraries = 0;
  for (unsigned index = 0; index < count; index++) {
    Dl_info found;
    if (!places[index])
      in_allocator++;
    else if (dladdr(places[index], &found))
      in_libraries += !strncmp(found.dli_fname, "/lib", 4) || !strncmp(found.dli_fname, "/usr/lib", 8);
  }
  fprintf(out, "%u %u %u %lu\n", count, in_allocator, in_libraries, peak_kilobytes());
  fclose(out);
}

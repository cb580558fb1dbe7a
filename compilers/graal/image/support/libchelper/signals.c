/* Hands signals to the Java thread that runs their handlers, as the builder's class CSunMiscSignal expects. */
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int pending[NSIG];
static atomic_bool is_open;
static sem_t arrived;

static void count(int signal) {
  int saved = errno;
  pending[signal]++;
  sem_post(&arrived);
  errno = saved;
}

/* Gives 1 if another isolate has the signals, and 2 if the semaphore fails. */
int cSunMiscSignal_open(void) { return atomic_exchange(&is_open, true) ? 1 : sem_init(&arrived, 0, 0) ? 2 : 0; }

int cSunMiscSignal_close(void) {
  is_open = false;
  return sem_destroy(&arrived);
}

int cSunMiscSignal_awaitSemaphore(void) { return sem_wait(&arrived) && errno != EINTR ? -1 : 0; }

int cSunMiscSignal_signalSemaphore(void) { return sem_post(&arrived); }

bool cSunMiscSignal_signalRangeCheck(int signal) { return signal >= 0 && signal < NSIG; }

/* Takes one signal off the count, or gives -1. */
int cSunMiscSignal_checkPendingSignal(void) {
  for (int signal = 0; signal < NSIG; signal++)
    if (pending[signal] > 0) {
      pending[signal]--;
      return signal;
    }
  return -1;
}

sighandler_t cSunMiscSignal_signalHandlerFunctionPointer(void) { return count; }

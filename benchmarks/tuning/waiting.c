/* Computes in two threads if it is given a second argument, and otherwise computes and then sleeps. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

unsigned digits(unsigned value, unsigned base);
static unsigned rounds;

static void *count(void *total) {
  unsigned sum = 0;
  for (unsigned value = 0; value < rounds; value++)
    sum += digits(value, 10);
  *(unsigned *)total = sum;
  return NULL;
}

int main(int argc, char **argv) {
  unsigned own, other = 0;
  pthread_t thread;
  rounds = 1000000u * (unsigned)atoi(argv[1]);
  if (argc > 2 && pthread_create(&thread, NULL, count, &other))
    return 1;
  count(&own);
  if (argc > 2)
    pthread_join(thread, NULL);
  else
    usleep(200000);
  printf("%u %u\n", own, other);
}

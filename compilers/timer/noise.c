/* A fixed piece of work, partly in registers and partly in the second-level cache. */
#include <stdint.h>

enum { SLOTS = 1 << 16 };
static volatile uint32_t table[SLOTS];

int main(void) {
  uint32_t state = 1;
  for (uint32_t step = 0; step < 30000000; step++) {
    state = state * 1664525u + 1013904223u;
    table[state >> 16] += step;
  }
  return 0;
}

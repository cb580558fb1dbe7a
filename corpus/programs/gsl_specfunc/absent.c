#include <stdlib.h>

/* These would bring in the matrix, sorting and IEEE modules. */
int test_mathieu(void) { return 0; }
void gsl_ieee_env_setup(void) {}

void gsl_heapsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *)) {
  qsort(items, count, size, order);
}

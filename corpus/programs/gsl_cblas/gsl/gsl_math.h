/* The little that CBLAS needs from the rest of GSL. */
#include <math.h>

#define GSL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GSL_MIN(a, b) ((a) < (b) ? (a) : (b))

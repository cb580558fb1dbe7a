/* Upstream's build links its headers into a gsl/ folder. */
#include <gsl_cblas.h>

/* The character tables of the C locale, which upstream ships under a name that no compiler takes. */
#include "pcre2_chartables.c.dist"

/* The defaults of upstream's template, with 8-bit code units and without the JIT compiler. */
#define SUPPORT_PCRE2_8
#define SUPPORT_UNICODE
#include "config.h.generic"

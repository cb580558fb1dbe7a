/* Upstream's build copies this template unchanged. */
#include "pcre2.h.generic"

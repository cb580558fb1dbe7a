#include "config.h.generic"

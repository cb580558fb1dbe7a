#include "opj_config_private.h"

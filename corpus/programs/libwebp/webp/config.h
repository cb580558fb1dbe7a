#include "../src/webp/config.h"

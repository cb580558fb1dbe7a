#include "operations.h"

void unsigned_operations(size_t n, Random *random) {
  operations<uint8_t>(n, random), operations<uint16_t>(n, random);
  operations<uint32_t>(n, random), operations<uint64_t>(n, random);
}

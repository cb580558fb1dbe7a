#include "operations.h"

void integer_operations(size_t n, Random *random) {
  operations<uint8_t>(n, random), operations<int16_t>(n, random);
  operations<int32_t>(n, random), operations<int64_t>(n, random);
}

/* The processor's features, which an image checks as it starts. A feature that is not listed counts as missing. */
#include <stdio.h>
#include <stdlib.h>

#include "amd64cpufeatures.h"

#define DETECT(field, name) features->f##field = __builtin_cpu_supports(name) != 0

void determineCPUFeatures(CPUFeatures *features) {
  __builtin_cpu_init();
  features->fCX8 = features->fCMOV = features->fFXSR = features->fMMX = features->fSSE = features->fSSE2 = 1;
  DETECT(SSE3, "sse3");
  DETECT(SSSE3, "ssse3");
  DETECT(SSE4_1, "sse4.1");
  DETECT(SSE4_2, "sse4.2");
  DETECT(POPCNT, "popcnt");
  DETECT(LZCNT, "lzcnt");
  DETECT(AVX, "avx");
  DETECT(AVX2, "avx2");
  DETECT(BMI1, "bmi");
  DETECT(BMI2, "bmi2");
  DETECT(FMA, "fma");
  DETECT(F16C, "f16c");
  DETECT(AES, "aes");
  DETECT(CLMUL, "pclmul");
  DETECT(ADX, "adx");
  DETECT(SHA, "sha");
}

/* The mask has a byte for each field. Its lowest bit is clear if the image needs that feature. */
int checkCPUFeatures(const unsigned char *mask) {
  CPUFeatures features = {0};
  determineCPUFeatures(&features);
  for (size_t index = 0; index < sizeof features; index++)
    if (!((mask[index] | ((unsigned char *)&features)[index]) & 1))
      return 1;
  return 0;
}

int checkCPUFeaturesOrExit(const unsigned char *mask, const char *message) {
  if (checkCPUFeatures(mask)) {
    fputs(message, stderr);
    exit(1);
  }
  return 0;
}

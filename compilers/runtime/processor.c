/* Which versions of a function this processor can run. Until the constructor has run, the plain ones do. */
__attribute__((visibility("hidden"))) unsigned forkwise_has_avx2, forkwise_has_avx512;

#ifdef __x86_64__
#include <cpuid.h>

static int has(unsigned found, unsigned wanted) { return (found & wanted) == wanted; }

__attribute__((constructor(101))) static void detect(void) {
  /* The registers that the kernel saves: SSE and AVX, then the masks and both upper parts of AVX-512. */
  enum { AVX_STATE = 0x6, AVX512_STATE = 0xe0 };
  unsigned basic, newer, extended, saved, unused;
  if (!__get_cpuid(1, &unused, &unused, &basic, &unused) ||
      !has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE41 | bit_SSE42 | bit_POPCNT | bit_MOVBE | bit_AVX | bit_OSXSAVE) ||
      !__get_cpuid_count(7, 0, &unused, &newer, &unused, &unused) ||
      !__get_cpuid(0x80000001, &unused, &unused, &extended, &unused))
    return;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  forkwise_has_avx2 = has(saved, AVX_STATE) && has(newer, bit_AVX2 | bit_BMI | bit_BMI2) && has(extended, bit_LZCNT);
  forkwise_has_avx512 = forkwise_has_avx2 && has(saved, AVX512_STATE) && has(basic, bit_FMA | bit_F16C) &&
                        has(newer, bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ | bit_AVX512CD);
}
#endif

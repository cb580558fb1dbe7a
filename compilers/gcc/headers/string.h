/* Written by `forkwise tune`. A comparison calls the library only if the first bytes are equal. */
#include_next <string.h>

#if defined __GLIBC__ && defined __USE_EXTERN_INLINES && __STDC_HOSTED__ && !defined __FORKWISE_STRING_H
/* A sanitizer checks the whole range in the library's function. */
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_HWADDRESS__ && !defined __SANITIZE_THREAD__
#define __FORKWISE_STRING_H
#define __FORKWISE_FIRST(a, b) (*(const unsigned char *)(a) - *(const unsigned char *)(b))
__BEGIN_DECLS

#ifndef strcmp
__extern_always_inline int __NTH(strcmp(const char *__a, const char *__b)) {
  return __FORKWISE_FIRST(__a, __b) ?: __builtin_strcmp(__a, __b);
}
#endif

#ifndef strncmp
__extern_always_inline int __NTH(strncmp(const char *__a, const char *__b, size_t __n)) {
  return __n ? __FORKWISE_FIRST(__a, __b) ?: __builtin_strncmp(__a, __b, __n) : 0;
}
#endif

#ifndef memcmp
/* GCC has better code for a known length. */
__extern_always_inline int __NTH(memcmp(const void *__a, const void *__b, size_t __n)) {
  return (!__builtin_constant_p(__n) && __n ? __FORKWISE_FIRST(__a, __b) : 0) ?: __builtin_memcmp(__a, __b, __n);
}
#endif

__END_DECLS
#endif
#endif

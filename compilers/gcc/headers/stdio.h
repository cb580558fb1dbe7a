/* Written by `forkwise tune`. While the process has one thread, a stream's buffer is used inline. */
#include_next <stdio.h>

#if defined __getc_unlocked_body && defined __USE_EXTERN_INLINES && __STDC_HOSTED__ && !defined __FORKWISE_STDIO_H
#if __has_include(<sys/single_threaded.h>)
#define __FORKWISE_STDIO_H
#include <sys/single_threaded.h>

#define __FORKWISE_SHORTENED(name, parameters, arguments, body)                                                        \
  extern int __forkwise_##name parameters __asm__(#name);                                                              \
  __extern_always_inline int name parameters {                                                                         \
    return __libc_single_threaded ? body arguments : __forkwise_##name arguments;                                      \
  }

__BEGIN_DECLS
#ifndef getc
__FORKWISE_SHORTENED(getc, (FILE * __f), (__f), __getc_unlocked_body)
#endif
#ifndef fgetc
__FORKWISE_SHORTENED(fgetc, (FILE * __f), (__f), __getc_unlocked_body)
#endif
#ifndef putc
__FORKWISE_SHORTENED(putc, (int __c, FILE *__f), (__c, __f), __putc_unlocked_body)
#endif
#ifndef fputc
__FORKWISE_SHORTENED(fputc, (int __c, FILE *__f), (__c, __f), __putc_unlocked_body)
#endif
__END_DECLS
#endif
#endif

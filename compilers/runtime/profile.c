/* A profile is written by exit(), which forked workers seldom call. The linker sends their ways out through here. */
#include <signal.h>
#include <stdlib.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* A program has either LLVM's runtime or GCC's. */
HIDDEN __attribute__((weak)) int __llvm_profile_write_file(void);
HIDDEN __attribute__((weak)) int __llvm_profile_dump(void);
HIDDEN __attribute__((weak)) void __gcov_dump(void);

static void write_counts(int (*with_llvm)(void)) {
  if (with_llvm)
    with_llvm();
  else if (__gcov_dump)
    __gcov_dump();
}

#define WRITE_BEFORE(leave)                                                                                            \
  _Noreturn void __real_##leave(int status);                                                                           \
  HIDDEN _Noreturn void __wrap_##leave(int status) {                                                                   \
    write_counts(__llvm_profile_write_file);                                                                           \
    __real_##leave(status);                                                                                            \
  }

WRITE_BEFORE(_exit)
WRITE_BEFORE(_Exit)
WRITE_BEFORE(quick_exit)

/* A server is stopped by a signal. One that handles it calls exit(), and its handler replaces this one. */
static void write_and_end(int kind) {
  /* The program's own clean-up may not expect this moment, so these counts go first. Other libraries' follow. */
  write_counts(__llvm_profile_dump);
  exit(128 + kind);
}

HIDDEN __attribute__((constructor)) void forkwise_profile_on_signals(void) {
  static const int kinds[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
  for (unsigned index = 0; index < sizeof kinds / sizeof *kinds; index++) {
    struct sigaction now;
    if (!sigaction(kinds[index], 0, &now) && now.sa_handler == SIG_DFL)
      signal(kinds[index], write_and_end);
  }
}

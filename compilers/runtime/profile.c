/* A profile is written by exit(), which forked workers seldom call. The linker sends their ways out through here. */
#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN int __llvm_profile_write_file(void);

#define WRITE_BEFORE(leave)                                                                                            \
  _Noreturn void __real_##leave(int status);                                                                           \
  HIDDEN _Noreturn void __wrap_##leave(int status) {                                                                   \
    __llvm_profile_write_file();                                                                                       \
    __real_##leave(status);                                                                                            \
  }

WRITE_BEFORE(_exit)
WRITE_BEFORE(_Exit)
WRITE_BEFORE(quick_exit)

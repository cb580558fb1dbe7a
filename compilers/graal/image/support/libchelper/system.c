/* What compiled Java cannot call directly: variables of the C library, and functions with variable arguments. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

char *findJavaTZ_md(const char *java_home);

char **getEnviron(void) { return environ; }

char *SVM_FindJavaTZmd(const char *, int) { return findJavaTZ_md(""); }

int getThreadId(void) { return (int)syscall(SYS_gettid); }

int openSII(const char *path, int flags, int mode) { return open(path, flags, mode); }

int openatISII(int folder, const char *path, int flags, int mode) { return openat(folder, path, flags, mode); }

int fprintfSD(FILE *file, const char *format, const char *text, int number) {
  return fprintf(file, format, text, number);
}

void *mremapP(void *address, size_t size, size_t new_size, int flags, void *new_address) {
  return mremap(address, size, new_size, flags, new_address);
}

/* glibc gives freed memory back to the kernel, and pays a fault for each page when it needs the memory again. */
#define _GNU_SOURCE
#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Nothing refers to this file, so a build asks the linker for FORKWISE_HEAP by name. */
__attribute__((visibility("hidden"))) const char FORKWISE_HEAP = 0;

#ifdef __GLIBC__
enum { MEBIBYTE = 1 << 20 };

/* The ELF header of the file that this code is linked into. A linker script may leave it out. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((weak, visibility("hidden")));

static int is_in_executable(void) {
  return &__ehdr_start && (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
}

__attribute__((constructor(101))) static void keep_freed_memory(void) {
  /* A library shares malloc with a program that did not ask for this. */
  if (!is_in_executable())
    return;
  mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE);
  mallopt(M_TRIM_THRESHOLD, 512 * MEBIBYTE);
#if FORKWISE_HUGE_PAGES
  /* Grows the heap once by addresses alone, and asks for large pages there. */
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = ((uintptr_t)sbrk(0) + page - 1) / page * page;
  mallopt(M_TOP_PAD, 256 * MEBIBYTE);
  void *volatile block = malloc(MEBIBYTE / 4);
  free(block);
  uintptr_t end = (uintptr_t)sbrk(0);
  if (end > start)
    madvise((void *)start, end - start, MADV_HUGEPAGE);
#endif
  mallopt(M_TOP_PAD, MEBIBYTE);
}
#endif

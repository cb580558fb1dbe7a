/* What the kernels call in the driver. It is another translation unit, so the optimiser sees through none of it. */
#ifndef FORKWISE_TSVC_HOOKS_H
#define FORKWISE_TSVC_HOOKS_H

#include <stddef.h>

struct args_t;
typedef float Kernel(struct args_t *);
typedef int Entry(void);

void register_entry(int position, Entry *entry);
void time_kernel(Kernel *kernel, struct args_t *arguments);
/* Initialises the arrays, starts the clock and returns the kernel's value of `iterations`. */
double start_kernel(const char *name);
/* Stops the clock and returns TSVC's checksum. */
float finish_kernel(const char *name);
int barrier(float *a, float *b, float *c, float *d, float *e, void *aa, void *bb, void *cc, float s);

/* The arrays that kernels write, listed in kernels.c; the last has no data. */
typedef struct {
  const float *data;
  size_t count;
} Array;
extern const Array written_arrays[];

#endif

/* Stands in for the headers that CMake would generate: the 32-bit types, and the functions that the driver calls. */
#ifndef FORKWISE_DIVSUFSORT_H
#define FORKWISE_DIVSUFSORT_H

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define INLINE inline
#define PROJECT_VERSION_FULL "2"
#define PRIdSAINT_T PRId32
#define PRIdSAIDX_T PRId32

typedef uint8_t sauchar_t;
typedef int32_t saint_t;
typedef int32_t saidx_t;

saint_t divsufsort(const sauchar_t *text, saidx_t *suffixes, saidx_t size);
saidx_t divbwt(const sauchar_t *text, sauchar_t *out, saidx_t *scratch, saidx_t size);
saint_t inverse_bw_transform(const sauchar_t *in, sauchar_t *out, saidx_t *scratch, saidx_t size, saidx_t primary);
saidx_t sa_search(const sauchar_t *text, saidx_t size, const sauchar_t *pattern, saidx_t pattern_size,
                  const saidx_t *suffixes, saidx_t suffix_count, saidx_t *first);

#endif

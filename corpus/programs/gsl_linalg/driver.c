/* Operations on matrices of ten types, Fourier and wavelet transforms, and decompositions. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_fft_complex.h>
#include <gsl/gsl_fft_complex_float.h>
#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_halfcomplex_float.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_statistics.h>
#include <gsl/gsl_wavelet.h>

#include "workload.h"

static uint64_t sum;

static void keep(const void *data, size_t size) { sum = fold_bytes(sum, data, size); }

#define NAME(a, b) a##b
#include "typed.h"
#define NAME(a, b) a##_float##b
#include "typed.h"
#define NAME(a, b) a##_long##b
#include "typed.h"
#define NAME(a, b) a##_ulong##b
#include "typed.h"
#define NAME(a, b) a##_int##b
#include "typed.h"
#define NAME(a, b) a##_uint##b
#include "typed.h"
#define NAME(a, b) a##_short##b
#include "typed.h"
#define NAME(a, b) a##_ushort##b
#include "typed.h"
#define NAME(a, b) a##_char##b
#include "typed.h"
#define NAME(a, b) a##_uchar##b
#include "typed.h"

#define TRANSFORM(kind, table, suffix, direction, data, n)                                    \
  do {                                                                                        \
    static gsl_fft_##kind##_wavetable##suffix *factors;                                       \
    static gsl_fft_##table##_workspace##suffix *space;                                        \
    factors = factors ? factors : gsl_fft_##kind##_wavetable##suffix##_alloc(n);              \
    space = space ? space : gsl_fft_##table##_workspace##suffix##_alloc(n);                   \
    gsl_fft_##kind##suffix##_##direction(data, 1, n, factors, space);                         \
  } while (0)

/* The length has every factor that GSL treats apart. */
static void transforms(Random *random) {
  enum { LENGTH = 2 * 3 * 4 * 5 * 7, POWER = 512 };
  static double wide[2 * LENGTH];
  static float narrow[2 * LENGTH];
  for (size_t at = 0; at < COUNT(wide); at++)
    narrow[at] = (float)(wide[at] = uniform(random));
  TRANSFORM(complex, complex, , inverse, wide, LENGTH);
  TRANSFORM(complex, complex, _float, inverse, narrow, LENGTH);
  TRANSFORM(real, real, , transform, wide, LENGTH);
  TRANSFORM(real, real, _float, transform, narrow, LENGTH);
  TRANSFORM(halfcomplex, real, , inverse, wide, LENGTH);
  TRANSFORM(halfcomplex, real, _float, inverse, narrow, LENGTH);
  gsl_fft_complex_radix2_forward(wide, 1, POWER), gsl_fft_complex_float_radix2_dif_forward(narrow, 1, POWER);
  gsl_fft_real_radix2_transform(wide, 1, POWER), gsl_fft_halfcomplex_float_radix2_inverse(narrow, 1, POWER);
  gsl_wavelet *wavelet = gsl_wavelet_alloc(gsl_wavelet_daubechies, 8);
  gsl_wavelet_workspace *space = gsl_wavelet_workspace_alloc(POWER);
  gsl_wavelet_transform_forward(wavelet, wide, 1, POWER, space);
  gsl_wavelet_transform_inverse(wavelet, wide + 1, 1, POWER, space);
  gsl_wavelet_free(wavelet), gsl_wavelet_workspace_free(space);
  keep(wide, sizeof wide), keep(narrow, sizeof narrow);
}

static gsl_matrix *fresh(gsl_matrix *a, const gsl_matrix *source) {
  keep(a->data, a->size1 * a->size2 * sizeof *a->data);
  gsl_matrix_memcpy(a, source);
  return a;
}

static void decompositions(size_t n, Random *random, size_t round) {
  gsl_matrix *source = gsl_matrix_alloc(n, n), *a = gsl_matrix_calloc(n, n), *b = gsl_matrix_calloc(n, n);
  gsl_vector *x = gsl_vector_calloc(n), *y = gsl_vector_calloc(n), *shorter = gsl_vector_calloc(n - 1);
  gsl_permutation *order = gsl_permutation_alloc(n);
  int sign;
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j <= i; j++)
      source->data[i * n + j] = source->data[j * n + i] = uniform(random) + (i == j) * (double)n;
  gsl_linalg_LU_decomp(fresh(a, source), order, &sign), gsl_linalg_LU_invx(a, order);
  gsl_linalg_cholesky_decomp1(fresh(a, source)), gsl_linalg_cholesky_invert(a);
  gsl_linalg_pcholesky_decomp(fresh(a, source), order), gsl_linalg_ldlt_decomp(fresh(a, source));
  gsl_linalg_QR_decomp(fresh(a, source), x), gsl_linalg_QR_decomp_r(fresh(a, source), b);
  gsl_linalg_LQ_decomp(fresh(a, source), x), gsl_linalg_symmtd_decomp(fresh(a, source), shorter);
  gsl_linalg_hessenberg_decomp(fresh(a, source), x), gsl_linalg_matmult(source, a, b);
  if (round % 4 == 0) {
    gsl_eigen_symmv_workspace *space = gsl_eigen_symmv_alloc(n);
    gsl_eigen_symmv(fresh(a, source), x, b, space), gsl_eigen_symmv_free(space);
    gsl_linalg_SV_decomp(fresh(a, source), b, x, y), gsl_linalg_SV_decomp_jacobi(fresh(a, source), b, x);
  }
  fresh(a, source), fresh(b, source);
  gsl_matrix_free(source), gsl_matrix_free(a), gsl_matrix_free(b), gsl_permutation_free(order);
  gsl_vector_free(x), gsl_vector_free(y), gsl_vector_free(shorter);
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  void (*const typed[])(size_t, Random *) = {
      operations, operations_float, operations_long, operations_ulong, operations_int,
      operations_uint, operations_short, operations_ushort, operations_char, operations_uchar};
  for (size_t round = 0; round < work.rounds; round++) {
    size_t n = work.size - below(&work.random, work.size / 4);
    for (size_t type = 0; type < COUNT(typed); type++)
      typed[type](n, &work.random);
    transforms(&work.random);
    decompositions(n, &work.random, round);
  }
  report("results", sum);
  return 0;
}

/* Dense linear algebra of all three BLAS levels, on matrices of mixed sizes. */
#include "gsl_cblas.h"
#include "workload.h"

static void matrix_products(int n, const double *a, const double *b, double *c, enum CBLAS_TRANSPOSE transpose) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transpose, n, n, n, 1, a, n, b, n, 0, c, n);
  cblas_dsymm(CblasRowMajor, CblasLeft, CblasUpper, n, n, 0.5, a, n, b, n, 0.5, c, n);
  cblas_dsyrk(CblasRowMajor, CblasUpper, transpose, n, n, 0.5, a, n, 0.5, c, n);
  cblas_dsyr2k(CblasRowMajor, CblasLower, transpose, n, n, 0.5, a, n, b, n, 0.5, c, n);
  cblas_dtrmm(CblasRowMajor, CblasLeft, CblasUpper, transpose, CblasUnit, n, n, 1, a, n, c, n);
  cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, transpose, CblasUnit, n, n, 1, a, n, c, n);
}

/* Steps of a power iteration, which keeps x at unit length. */
static void vector_products(int n, const double *a, double *c, double *x, double *y, enum CBLAS_TRANSPOSE transpose) {
  cblas_dcopy(n, a, 1, x, 1);
  for (int step = 0; step < n / 2; step++) {
    cblas_dgemv(CblasRowMajor, transpose, n, n, 1, a, n, x, 1, 0, y, 1);
    cblas_dsymv(CblasRowMajor, CblasUpper, n, 1, a, n, x, 1, 1, y, 1);
    cblas_dtrsv(CblasRowMajor, CblasUpper, transpose, CblasUnit, n, a, n, y, 1);
    cblas_daxpy(n, 1 + cblas_ddot(n, x, 1, y, 1), y, 1, x, 1);
    cblas_dscal(n, 1 / cblas_dnrm2(n, x, 1), x, 1);
    cblas_dger(CblasRowMajor, n, n, 0.1, x, 1, y, 1, c, n);
  }
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  size_t most = work.size + 4, cells = most * most;
  double *a = NEW(double, cells), *b = NEW(double, cells), *c = NEW(double, cells);
  double *x = NEW(double, most), *y = NEW(double, most);
  float *single = NEW(float, 2 * cells), *product = NEW(float, 2 * cells);
  for (size_t i = 0; i < cells; i++) {
    single[2 * i] = (float)(a[i] = uniform(&work.random) / 16);
    single[2 * i + 1] = (float)(b[i] = uniform(&work.random));
  }
  const float one[2] = {1, 0};
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    int n = 4 + (int)below(&work.random, work.size);
    enum CBLAS_TRANSPOSE transpose = round % 2 ? CblasTrans : CblasNoTrans;
    matrix_products(n, a, b, c, transpose);
    vector_products(n, a, c, x, y, transpose);
    cblas_sgemm(CblasRowMajor, transpose, CblasNoTrans, n, n, n, 1, single, n, single, n, 0, product, n);
    cblas_cgemm(CblasRowMajor, CblasNoTrans, transpose, n, n, n, one, single, n, single, n, one, product, n);
    sum = fold_bytes(fold_bytes(sum, c, n * n * sizeof *c), product, 2 * n * n * sizeof *product);
  }
  report("products", sum);
  void *buffers[] = {a, b, c, x, y, single, product};
  for (size_t i = 0; i < COUNT(buffers); i++)
    free(buffers[i]);
  return 0;
}

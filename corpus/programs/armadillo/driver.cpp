// Operations of the three BLAS levels on square matrices, in single and double precision.
#define ARMA_DONT_USE_BLAS
#define ARMA_DONT_USE_LAPACK
#define ARMA_DONT_USE_ARPACK
#define ARMA_DONT_USE_SUPERLU
#define ARMA_DONT_USE_WRAPPER
#include <armadillo>
#include <string>

#include "regions.h"

template <typename T> static void kernels(const std::string &prefix, Workload &work) {
  size_t n = work.size, cubic = work.rounds, square = cubic * n;
  arma::Mat<T> a(n, n), b(n, n), c(n, n), filter(5, 5);
  arma::Mat<T> x(n, 1), row(1, n);
  for (arma::Mat<T> *each : {&a, &b, &filter, &x, &row})
    each->imbue([&] { return T(2 + uniform(&work.random)); });
  arma::Col<T> column = x;
  arma::Row<T> across = row;
  auto run = [&](const char *name, size_t calls, auto kernel) {
    c = b;
    timed((prefix + name).c_str(), calls, kernel, [&] { return fold_bytes(0, c.memptr(), c.n_elem * sizeof(T)); });
  };
  run("gemm_nn", cubic, [&] { c = a * b; });
  run("gemm_tn", cubic, [&] { c = a.t() * b; });
  run("gemm_nt", cubic, [&] { c = a * b.t(); });
  run("gemm_update", cubic, [&] { c += T(0.5) * a * b; });
  run("syrk_n", cubic, [&] { c = a * a.t(); });
  run("syrk_t", cubic, [&] { c = a.t() * a; });
  run("covariance", cubic, [&] { c = arma::cov(a); });
  run("gemv_n", square, [&] { c = a * column; });
  run("gemv_t", square, [&] { c = a.t() * column; });
  run("ger", square, [&] { c = column * across; });
  run("diagonal_product", square, [&] { c = arma::diagmat(column) * a; });
  run("trace_of_product", square, [&] { c(0) = arma::trace(a * b); });
  run("axpy", square, [&] { c += T(0.5) * a; });
  run("scale", square, [&] { c = T(0.5) * a; });
  run("hadamard", square, [&] { c = a % b + a; });
  run("quotient", square, [&] { c = a / b; });
  run("dot", square, [&] { c(0) = arma::dot(a, b); });
  run("norm", square, [&] { c(0) = arma::norm(a, "fro"); });
  run("transpose", square, [&] { c = a.t(); });
  run("symmetrise", square, [&] { c = arma::symmatu(a); });
  run("column_sums", square, [&] { c = arma::sum(a, 0); });
  run("row_sums", square, [&] { c = arma::sum(a, 1); });
  run("row_maxima", square, [&] { c = arma::max(a, 1); });
  run("running_sums", square, [&] { c = arma::cumsum(a, 0); });
  run("differences", square, [&] { c = arma::diff(a, 1, 1); });
  run("add_to_rows", square, [&] { c.each_row() += across; });
  run("convolution", square, [&] { c = arma::conv(column, column); });
  run("convolution_2d", 4 * cubic, [&] { c = arma::conv2(a, filter); });
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  kernels<float>("s_", work);
  kernels<double>("d_", work);
}

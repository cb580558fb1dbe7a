// Expressions of uBLAS. Each is a function of its own, as it would be in a program.
#include <boost/numeric/ublas/banded.hpp>
#include <boost/numeric/ublas/matrix.hpp>
#include <boost/numeric/ublas/matrix_proxy.hpp>
#include <boost/numeric/ublas/operation.hpp>
#include <boost/numeric/ublas/symmetric.hpp>
#include <boost/numeric/ublas/triangular.hpp>
#include <boost/numeric/ublas/vector.hpp>
#include <boost/numeric/ublas/vector_proxy.hpp>

#include "workload.h"

namespace ublas = boost::numeric::ublas;

void keep(const void *data, size_t size);
void integer_operations(size_t n, Random *random);

template <typename Work> __attribute__((noinline)) static void apart(Work work) { work(); }

#define RUN(result, ...) apart([&] { __VA_ARGS__; }), keep(&result.data()[0], result.data().size() * sizeof(T))

template <typename T, typename Container> __attribute__((noinline)) static void fill(Container &all, Random *random) {
  for (auto &cell : all.data())
    cell = T(1 + below(random, 5));
}

template <typename T> static void vector_operations(size_t n, Random *random) {
  ublas::vector<T> x(n * n / 2), y(x), z(x), one(1);
  fill<T>(x, random), fill<T>(y, random);
  ublas::slice even(0, 2, x.size() / 2), odd(1, 2, x.size() / 2);
  T factor = x(0);
  RUN(z, noalias(z) = x + y), RUN(z, noalias(z) -= factor * x), RUN(z, z *= factor), RUN(z, noalias(z) = -x);
  RUN(z, noalias(z) = element_prod(x, y)), RUN(z, noalias(z) += element_div(x, y));
  RUN(z, noalias(z) = factor * (x - y) + element_prod(y, y));
  RUN(z, noalias(project(z, even)) = project(x, odd) + project(y, even));
  RUN(one, one(0) = sum(x)), RUN(one, one(0) = inner_prod(x, y)), RUN(one, one(0) = inner_prod(x - y, x - y));
}

template <typename T, typename Layout> static void matrix_operations(size_t n, Random *random) {
  ublas::matrix<T, Layout> a(n, n), b(n, n), c(n, n);
  ublas::vector<T> x(n), y(n);
  fill<T>(a, random), fill<T>(b, random), fill<T>(x, random);
  ublas::range inner(1, n - 1), before(0, n - 2), after(2, n);
  T factor = x(0);
  RUN(c, noalias(c) = a + factor * b), RUN(c, noalias(c) -= trans(a)), RUN(c, noalias(c) = element_prod(a, trans(b)));
  RUN(c, noalias(c) += outer_prod(x, x)), RUN(c, noalias(c) = prod(a, b)), RUN(c, noalias(c) += prod(trans(a), b));
  RUN(c, noalias(c) -= prod(a, trans(b))), RUN(c, axpy_prod(a, b, c));
  RUN(c, noalias(project(c, inner, inner)) = project(a, before, inner) + project(a, inner, after));
  RUN(y, noalias(y) = prod(a, x)), RUN(y, noalias(y) += prod(x, a)), RUN(y, axpy_prod(a, x, y));
}

template <typename T> static void shaped_operations(size_t n, Random *random) {
  ublas::triangular_matrix<T, ublas::lower> lower(n, n);
  ublas::symmetric_matrix<T> symmetric(n, n);
  ublas::banded_matrix<T> band(n, n, 4, 4);
  ublas::vector<T> x(n), y(n);
  fill<T>(lower, random), fill<T>(symmetric, random), fill<T>(band, random), fill<T>(x, random);
  RUN(y, noalias(y) = prod(lower, x)), RUN(y, noalias(y) += prod(symmetric, x)), RUN(y, noalias(y) -= prod(band, x));
  RUN(symmetric, noalias(symmetric) += outer_prod(x, x));
}

template <typename T> static void operations(size_t n, Random *random) {
  vector_operations<T>(n, random), shaped_operations<T>(n, random);
  matrix_operations<T, ublas::row_major>(n, random), matrix_operations<T, ublas::column_major>(n, random);
}

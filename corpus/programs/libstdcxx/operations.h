// Algorithms and valarrays. The numbers are small, so that no sum overflows.
#include <algorithm>
#include <numeric>
#include <valarray>

#include "workload.h"

inline uint64_t kept;

__attribute__((noinline)) inline void keep(const void *data, size_t size) { kept = fold_bytes(kept, data, size); }

// Each operation is a function of its own, as it would be in a program.
template <typename Work> __attribute__((noinline)) static void apart(Work work) { work(); }

void unsigned_operations(size_t n, Random *random);

template <typename T> static void operations(size_t n, Random *random) {
  std::valarray<T> x(n), y(n), z(n);
  std::valarray<bool> mask(n);
  std::valarray<size_t> places(n);
  apart([&] {
    for (size_t at = 0; at < n; at++) {
      x[at] = T(1 + below(random, 9));
      y[at] = T(1 + below(random, 9));
      places[at] = below(random, n);
    }
  });
  T *a = &x[0], *b = &y[0], *c = &z[0], some = y[0], absent = T(some + 20);
  auto is_small = [some](T value) { return value < some; };
  auto is_absent = [absent](T value) { return value >= absent; };
  auto run = [&](auto work) { apart(work), keep(c, n * sizeof *c); };
#define RUN(...) run([&] { __VA_ARGS__; })
  RUN(std::iota(c, c + n / 6, T(1))), RUN(std::fill(c, c + n, some)), RUN(std::reverse_copy(a, a + n, c));
  RUN(std::reverse(c, c + n)), RUN(std::swap_ranges(a, a + n, b)), RUN(std::replace(c, c + n, some, absent));
  RUN(std::replace_copy_if(a, a + n, c, is_small, some)), RUN(std::copy_if(a, a + n, c, is_small));
  RUN(std::remove_copy(a, a + n, c, some)), RUN(std::unique_copy(a, a + n, c));
  RUN(std::adjacent_difference(a, a + n, c)), RUN(std::partial_sum(a, a + n, c));
  RUN(std::exclusive_scan(a, a + n, c, T(0))), RUN(std::merge(a, a + n / 2, b, b + n / 2, c));
  RUN(std::transform(a, a + n, b, c, [](T p, T q) { return std::max(p, q); }));
  RUN(std::transform(a, a + n, c, [some](T p) { return std::clamp<T>(p, 1, some); }));
  RUN(*c = std::accumulate(a, a + n, T(0))), RUN(*c = std::inner_product(a, a + n, b, T(0)));
  RUN(*c = std::reduce(a, a + n)), RUN(*c = std::transform_reduce(a, a + n, b, T(0)));
  RUN(*c = T(std::count(a, a + n, some))), RUN(*c = T(std::count_if(a, a + n, is_small)));
  RUN(*c = T(std::find(a, a + n, absent) - a)), RUN(*c = std::none_of(a, a + n, is_absent));
  RUN(*c = T(std::max_element(a, a + n) - a)), RUN(*c = *std::minmax_element(a, a + n).first);
  RUN(z = x), RUN(*c = T(std::mismatch(a, a + n, c).first - a));
  RUN(z = x + y), RUN(z = x * y - some), RUN(z += x / y), RUN(z = -x), RUN(z = (x - y) * (x - y) + y), RUN(z *= some);
  RUN(mask = x < y), RUN(z[mask] = some), RUN(z = x[places]), RUN(z[places] += y);
  RUN(z[std::slice(0, n / 3, 3)] = x[std::slice(1, n / 3, 2)]), RUN(*c = (x * y).sum()), RUN(*c = (x + y).max());
  if constexpr (std::is_integral_v<T>) {
    RUN(z = (x & y) | (x ^ some)), RUN(z = x << (y & T(3))), RUN(z = x % some);
  } else {
    RUN(z = std::sqrt(x)), RUN(z = std::abs(x - y));
  }
}

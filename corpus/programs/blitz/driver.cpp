// Finite differences, written with Blitz++'s stencil operators and with its shifted ranges.
#include <blitz/array.h>
#include <blitz/array/stencil-et.h>
#include <string>

#include "regions.h"

using namespace blitz;

template <typename T, int Rank> struct Grids {
  Array<T, Rank> a, b, c;
  std::string prefix;
  size_t calls;

  Grids(const std::string &prefix, int side, Workload &work) : prefix(prefix), calls(work.rounds) {
    for (Array<T, Rank> *each : {&a, &b, &c}) {
      each->resize(TinyVector<int, Rank>(side));
      for (T &cell : *each)
        cell = T(uniform(&work.random));
    }
  }

  template <typename Kernel> void run(const char *name, Kernel kernel) {
    c = b;
    timed((prefix + name).c_str(), calls, kernel, [&] { return fold_bytes(0, c.data(), c.size() * sizeof(T)); });
  }
};

template <typename T> static void planes(const std::string &prefix, Workload &work) {
  int n = 7 * work.size;
  Grids<T, 2> g(prefix, n, work);
  auto &a = g.a, &b = g.b, &c = g.c;
  Range i(1, n - 2), wide(2, n - 3), all = Range::all();
  g.run("laplacian_2d", [&] { c(i, i) = Laplacian2D(a); });
  g.run("laplacian_2d_4", [&] { c(wide, wide) = Laplacian2D4(a); });
  g.run("mixed_2d", [&] { c(i, i) = mixed22(a, 0, 1); });
  g.run("central_rows", [&] { c(i, all) = central12(a, 0); });
  g.run("central_columns", [&] { c(all, wide) = central14(a, 1); });
  g.run("jacobi_2d", [&] { c(i, i) = T(0.2) * (a(i, i) + a(i - 1, i) + a(i + 1, i) + a(i, i - 1) + a(i, i + 1)); });
  g.run("box_2d", [&] {
    c(i, i) = (a(i - 1, i - 1) + a(i - 1, i) + a(i - 1, i + 1) + a(i, i - 1) + a(i, i) + a(i, i + 1) + a(i + 1, i - 1) +
               a(i + 1, i) + a(i + 1, i + 1)) / T(9);
  });
  g.run("wave_2d", [&] {
    c(i, i) = (2 - 4 * b(i, i)) * a(i, i) + b(i, i) * (a(i - 1, i) + a(i + 1, i) + a(i, i - 1) + a(i, i + 1)) - c(i, i);
  });
  g.run("curl_2d", [&] { c(i, i) -= T(0.5) * (a(i, i + 1) - a(i, i) + b(i + 1, i) - b(i, i)); });
}

template <typename T> static void volumes(const std::string &prefix, Workload &work) {
  int n = work.size;
  Grids<T, 3> g(prefix, n, work);
  auto &a = g.a, &b = g.b, &c = g.c;
  Range i(1, n - 2), wide(2, n - 3);
  g.run("laplacian_3d", [&] { c(i, i, i) = Laplacian3D(a); });
  g.run("laplacian_3d_4", [&] { c(wide, wide, wide) = Laplacian3D4(a); });
  g.run("wave_3d", [&] { c(i, i, i) = 2 * a(i, i, i) + b(i, i, i) * Laplacian3D(a) - c(i, i, i); });
  g.run("heat_3d", [&] {
    c(i, i, i) = a(i, i, i) + T(0.125) * (a(i - 1, i, i) + a(i + 1, i, i) + a(i, i - 1, i) + a(i, i + 1, i) +
                                          a(i, i, i - 1) + a(i, i, i + 1) - 6 * a(i, i, i));
  });
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  planes<float>("s_", work), volumes<float>("s_", work);
  planes<double>("d_", work), volumes<double>("d_", work);
}

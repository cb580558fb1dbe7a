// CImg's arithmetic, filters and geometry on pictures whose pixels have the type PIXEL.
#define cimg_display 0
#define cimg_verbosity 0
#include "CImg.h"
#include "workload.h"

using namespace cimg_library;
using Picture = CImg<PIXEL>;

static uint64_t sum;

template <typename T> __attribute__((noinline)) static void keep(const CImg<T> &result) {
  sum = fold_bytes(sum, result.data(), result.size() * sizeof(T));
}

__attribute__((noinline)) static void keep(double value) { sum = fold_bytes(sum, &value, sizeof value); }

static void arithmetic(const Picture &a, const Picture &b) {
  Picture c(a);
  keep(c += b), keep(c -= a), keep(c += 3), keep(c -= 2), keep(c /= 2), keep(c *= 2), keep(++c), keep(--c);
  keep(c &= b), keep(c |= a), keep(c ^= b), keep(c &= 63), keep(c |= 1), keep(c ^= 6), keep(c >>= 1), keep(c <<= 1);
  keep(a.get_mul(b)), keep(a.get_div(b)), keep(a.get_min(b)), keep(a.get_max(b)), keep(a.get_maxabs(b));
  keep(a.get_min(PIXEL(40))), keep(a.get_max(PIXEL(40))), keep(a.get_cut(10, 90)), keep(a.get_threshold(50));
  keep(a.get_threshold(50, true)), keep(a.get_abs()), keep(a.get_sign()), keep(a.get_sqr()), keep(a.get_sqrt());
  keep(a.get_normalize(0, 100)), keep(a.get_quantize(8)), keep(a.get_round(3.0)), keep(a.get_pow(3.0));
  keep(Picture(a).operator==(b)), keep(~a), keep(-a), keep(CImg<int>(a)), keep(CImg<float>(a)), keep(CImg<double>(a));
}

static void statistics(const Picture &a, const Picture &b) {
  keep(a.sum()), keep(a.mean()), keep(a.min()), keep(a.max()), keep(a.variance()), keep(a.dot(b)), keep(a.MSE(b));
  keep(a.magnitude(1)), keep(a.magnitude(2)), keep(a.median()), keep(a.get_stats()), keep(a.get_histogram(32));
  keep(a.get_equalize(32)), keep(a.get_norm(1)), keep(a.get_norm(2)), keep(a.get_norm(-1)), keep(a.get_normalize());
  for (char axis : {'x', 'y', 'c'})
    keep(a.get_cumulate(axis));
}

static void filters(const Picture &a, const Picture &b) {
  for (char axis : {'x', 'y'}) {
    keep(a.get_deriche(2, 0, axis)), keep(a.get_vanvliet(2, 0, axis)), keep(a.get_boxfilter(5, 0, axis));
    keep(a.get_boxfilter(3, 2, axis));
  }
  for (int scheme : {-1, 0, 1, 2, 3})
    for (const auto &part : a.get_gradient("xy", scheme))
      keep(part);
  for (const auto &part : a.get_hessian("xxxyyy"))
    keep(part);
  keep(a.get_laplacian()), keep(a.get_structure_tensors()), keep(a.get_erode(3, 3)), keep(a.get_dilate(5, 5));
  Picture gray = a.get_channel(0);
  for (int side : {3, 4})
    keep(gray.get_correlate(b.get_crop(0, 0, 0, 0, side - 1, side - 1, 0, 0)));
  keep(gray.get_blur_median(3)), keep(gray.get_distance(1, 1)), keep(gray.get_distance(1, 2));
  keep(gray.get_haar('x')), keep(gray.get_haar('y')), keep(gray.get_threshold(50).get_label());
}

static void geometry(const Picture &a, const Picture &b) {
  for (int interpolation : {1, 2, 3, 4, 5})
    for (int percent : {60, 150})
      keep(a.get_resize(-percent, -percent, -100, -100, interpolation));
  keep(a.get_resize_halfXY()), keep(a.get_resize_doubleXY());
  for (char axis : {'x', 'y'})
    keep(a.get_mirror(axis));
  for (const char *order : {"yxzc", "cxyz", "yzcx", "xyzc", "xczy"})
    keep(a.get_permute_axes(order));
  for (unsigned boundary : {0, 1, 2})
    keep(a.get_shift(3, 2, 0, 0, boundary)), keep(a.get_crop(-2, -2, a.width(), a.height(), boundary));
  keep(a.get_rotate(90)), keep(a.get_rotate(20, 0, 1)), keep(a.get_rotate(20, 1, 1));
  Picture c(a);
  const PIXEL colour[] = {10, 50, 90};
  keep(c.draw_image(2, 1, b, 0.5f)), keep(c.draw_image(1, 2, b, a, 0.7f, 100));
  keep(c.draw_rectangle(1, 1, a.width() - 2, a.height() - 2, colour, 0.3f));
  keep(c.draw_circle(a.width() / 2, a.height() / 2, a.width() / 2, colour, 0.3f));
}

static void colours(const Picture &a) {
  keep(a.get_RGBtoYCbCr()), keep(a.get_YCbCrtoRGB()), keep(a.get_RGBtoYUV()), keep(a.get_RGBtoXYZ());
  keep(a.get_XYZtoxyY()), keep(a.get_RGBtoHSV()), keep(a.get_RGBtoHSL());
}

static void matrices(const Picture &a, const Picture &b) {
  int last = a.height() - 1;
  Picture left = a.get_crop(0, 0, 0, 0, last, last, 0, 0), right = b.get_crop(0, 0, 0, 0, last, last, 0, 0);
  keep(left * right), keep(left * right.get_column(0)), keep(left.get_transpose()), keep(left.get_invert());
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  unsigned width = work.size / 4 * 4, height = work.size / 8 * 4;
  Picture a(width, height, 1, 3), b(a);
  for (size_t round = 0; round < work.rounds; round++) {
    for (Picture *picture : {&a, &b})
      for (size_t at = 0; at < picture->size(); at++)
        (*picture)[at] = PIXEL(1 + (at % width + round) % 60 + below(&work.random, 40));
    arithmetic(a, b), statistics(a, b), filters(a, b), geometry(a, b), colours(a), matrices(a, b);
  }
  report("pictures", sum);
}

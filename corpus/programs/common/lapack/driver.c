/* Every variant of the reference BLAS, and LAPACK's solvers, in the precision that PREFIX names. */
#include "workload.h"

#define JOINED(prefix, name) prefix##name##_
#define NAMED(prefix, name) JOINED(prefix, name)
#define CALL(name, ...)                  \
  do {                                   \
    int NAMED(PREFIX, name)();           \
    NAMED(PREFIX, name)(__VA_ARGS__);    \
  } while (0)
#define INT(value) (&(int){value})

#if PARTS == 1
#define FOR_KIND(real, complex) real
#else
#define FOR_KIND(real, complex) complex
#endif

enum { WORK = 40000 };
static REAL half[2] = {0.5, 0.25}, zero[2], small[2] = {0.125, 0.0625};
static REAL *source, *a, *b, *c, *u, *v, *x, *y, *work, *real_work;
static int *pivots, *int_work, info;
static uint64_t sum;

int xerbla_(char *routine, int *argument) {
  fprintf(stderr, "%.6s refuses its argument %d\n", routine, *argument);
  exit(1);
}

/* A large diagonal keeps every triangle far from singular, and every symmetric part positive definite. */
static void restore(int n) {
  size_t count = (size_t)n * n * PARTS;
  sum = fold_bytes(fold_bytes(sum, a, count * sizeof *a), c, count * sizeof *c);
  memcpy(a, source, count * sizeof *a);
  memcpy(c, source + count, count * sizeof *c);
  memcpy(x, source + 1, 2 * n * PARTS * sizeof *x);
  for (int i = 0; i < n; i++)
    a[i * (n + 1) * PARTS] = 4 + (REAL)i / n;
}

static void vector_operations(int n) {
  for (int step = 1; step <= 2; step++) {
    int *by = &step, *all = INT(n * n / 2);
    CALL(copy, all, b, by, u, by);
    CALL(axpy, all, half, b, by, u, by);
    CALL(scal, all, half, u, by);
    CALL(swap, all, u, by, c, by);
    CALL(rot, all, u, by, c, by, half, small);
    for (char **form = (char *[]){"N", "T", "C", NULL}; *form; form++)
      CALL(gemv, *form, &n, &n, small, a, &n, x, by, step == 1 ? half : zero, y, by);
    FOR_KIND(CALL(ger, &n, &n, small, x, by, y, by, c, &n), CALL(gerc, &n, &n, small, x, by, y, by, c, &n));
    for (char **part = (char *[]){"U", "L", NULL}; *part; part++) {
      FOR_KIND(CALL(symv, *part, &n, small, a, &n, x, by, half, y, by),
               CALL(hemv, *part, &n, small, a, &n, x, by, half, y, by));
      FOR_KIND(CALL(syr2, *part, &n, small, x, by, y, by, c, &n), CALL(her2, *part, &n, small, x, by, y, by, c, &n));
      for (char **form = (char *[]){"N", "T", "C", NULL}; *form; form++)
        CALL(trmv, *part, *form, "U", &n, b, &n, x, by);
    }
  }
  sum = fold_bytes(fold_bytes(sum, x, n * sizeof *x), y, n * sizeof *y);
}

static void matrix_operations(int n) {
  char *forms[] = {"N", "C", "T"}, *parts[] = {"U", "L"}, *sides[] = {"L", "R"};
  for (int first = 0; first <= PARTS; first++)
    for (int second = 0; second <= PARTS; second++)
      CALL(gemm, forms[first], forms[second], &n, &n, &n, small, a, &n, b, &n, second ? half : zero, c, &n);
  for (int part = 0; part < 2; part++) {
    for (int form = 0; form < 2; form++) {
      FOR_KIND(CALL(syrk, parts[part], forms[form], &n, &n, small, a, &n, half, c, &n),
               CALL(herk, parts[part], forms[form], &n, &n, small, a, &n, half, c, &n));
      FOR_KIND(CALL(syr2k, parts[part], forms[form], &n, &n, small, a, &n, b, &n, half, c, &n),
               CALL(her2k, parts[part], forms[form], &n, &n, small, a, &n, b, &n, half, c, &n));
    }
    for (int form = 0; form <= PARTS; form++)
      for (int side = 0; side < 2; side++) {
        restore(n);
        CALL(trmm, sides[side], parts[part], forms[form], "N", &n, &n, half, a, &n, c, &n);
        CALL(trsm, sides[side], parts[part], forms[form], "N", &n, &n, half, a, &n, c, &n);
      }
    CALL(lacpy, parts[part], &n, &n, b, &n, u, &n);
    CALL(laset, parts[part], &n, &n, half, small, u, &n);
    CALL(lascl, parts[part], INT(0), INT(0), half, small, &n, &n, c, &n, &info);
  }
}

static void rotations(int n) {
  for (char **side = (char *[]){"L", "R", NULL}; *side; side++) {
    for (char **pivot = (char *[]){"V", "T", "B", NULL}; *pivot; pivot++)
      for (char **direction = (char *[]){"F", "B", NULL}; *direction; direction++) {
        restore(n);
        CALL(lasr, *side, *pivot, *direction, &n, &n, a + n * PARTS + 2, x, c, &n);
      }
    for (char **direction = (char *[]){"F", "B", NULL}; *direction; direction++)
      for (char **storage = (char *[]){"C", "R", NULL}; *storage; storage++) {
        CALL(larft, *direction, *storage, &n, INT(n / 2), b, &n, x, u, &n);
        CALL(larfb, *side, "N", *direction, *storage, &n, &n, INT(n / 2), b, &n, u, &n, c, &n, work, &n);
      }
  }
}

static void solvers(int n, size_t round) {
  char *part = round % 2 ? "U" : "L";
  restore(n);
  CALL(gesv, &n, &n, a, &n, pivots, c, &n, &info);
  restore(n);
  CALL(potrf, part, &n, a, &n, &info);
  CALL(potri, part, &n, a, &n, &info);
  CALL(geqrf, &n, &n, c, &n, x, work, INT(WORK), &info);
  restore(n);
#if PARTS == 1
  CALL(syevd, "V", part, &n, c, &n, x, work, INT(WORK), int_work, INT(WORK), &info);
  restore(n);
  CALL(gesdd, "A", &n, &n, c, &n, x, u, &n, v, &n, work, INT(WORK), int_work, &info);
  restore(n);
  CALL(geev, "V", "V", &n, c, &n, x, y, u, &n, v, &n, work, INT(WORK), &info);
#else
  CALL(heevd, "V", part, &n, c, &n, x, work, INT(WORK), real_work, INT(WORK), int_work, INT(WORK), &info);
  restore(n);
  CALL(gesdd, "A", &n, &n, c, &n, x, u, &n, v, &n, work, INT(WORK), real_work, int_work, &info);
  restore(n);
  CALL(geev, "V", "V", &n, c, &n, x, u, &n, v, &n, work, INT(WORK), real_work, &info);
#endif
  REQUIRE(info == 0);
  sum = fold_bytes(sum, v, (size_t)n * n * sizeof *v);
}

int main(int argc, char **argv) {
  Workload load = read_workload(argc, argv);
  REQUIRE(load.size >= 8 && load.size <= 80);
  size_t count = load.size * load.size * PARTS;
  REAL **matrices[] = {&source, &a, &b, &c, &u, &v, &x, &y};
  for (size_t i = 0; i < COUNT(matrices); i++)
    *matrices[i] = NEW(REAL, 2 * count);
  work = NEW(REAL, WORK * PARTS), real_work = NEW(REAL, WORK);
  pivots = NEW(int, load.size), int_work = NEW(int, WORK);
  for (size_t i = 0; i < 2 * count; i++) {
    source[i] = (REAL)(uniform(&load.random) / 8);
    b[i] = (REAL)(uniform(&load.random) / 8);
  }
  for (size_t round = 0; round < load.rounds; round++) {
    int n = (int)(load.size - below(&load.random, load.size / 4));
    restore(n);
    vector_operations(n);
    matrix_operations(n);
    rotations(n);
    if (round % 4 < 2)
      solvers(n, round);
  }
  report("results", sum);
  return 0;
}

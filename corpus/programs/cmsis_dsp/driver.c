/* Some 250 of CMSIS-DSP's functions. The numbers are small, so that no fixed-point sum overflows. */
#include "arm_math.h"
#include "workload.h"

enum { MOST = 1000, ROOM = 4 * MOST, TAPS = 32, STAGES = 3 };

#define BUFFERS(k, type) \
  typedef type k;        \
  static k a_##k[ROOM], b_##k[ROOM], out_##k[ROOM], state_##k[ROOM];
BUFFERS(q7, q7_t) BUFFERS(q15, q15_t) BUFFERS(q31, q31_t) BUFFERS(f32, float32_t) BUFFERS(f64, float64_t)

#define FIXED(op, name) op(name, q7) op(name, q15) op(name, q31)
#define USUAL(op, name) op(name, q15) op(name, q31) op(name, f32)
#define FLOATS(op, name) op(name, f32) op(name, f64)
#define WIDE(op, name) USUAL(op, name) op(name, f64)
#define ALL(op, name) FIXED(op, name) FLOATS(op, name)

static uint32_t n;
static uint16_t side;
static uint64_t sum;
static union {
  q63_t integer;
  float64_t real;
} first, second;

__attribute__((noinline)) static void keep(const void *data, size_t size) {
  sum = fold(fold(fold_bytes(sum, data, size), (uint64_t)first.integer), (uint64_t)second.integer);
}

#define CALL(name, k, ...) arm_##name##_##k(__VA_ARGS__), keep(out_##k, n * sizeof(k));
#define UNARY(name, k) CALL(name, k, a_##k, out_##k, n)
#define BINARY(name, k) CALL(name, k, a_##k, b_##k, out_##k, n)
#define BY_NUMBER(name, k) CALL(name, k, a_##k, 2, out_##k, n)
#define BY_FRACTION(name, k) CALL(name, k, a_##k, 90, 1, out_##k, n)
#define BETWEEN(name, k) CALL(name, k, a_##k, out_##k, b_##k[0] / 2, b_##k[0], n)
#define BITS(name, k, bits) arm_##name##_u##bits((void *)a_##k, (void *)b_##k, (void *)out_##k, n), keep(out_##k, n);
#define CONVERT(from, name, k) arm_##name(a_##from, out_##k, n), keep(out_##k, n * sizeof(k));

static void vectors(void) {
  ALL(BINARY, add) ALL(BINARY, sub) ALL(BINARY, mult) ALL(UNARY, abs) ALL(UNARY, negate) ALL(UNARY, copy)
  ALL(BY_NUMBER, offset) FLOATS(BY_NUMBER, scale) FIXED(BY_NUMBER, shift) FIXED(BY_FRACTION, scale)
  USUAL(BETWEEN, clip) BETWEEN(clip, q7)
  BITS(and, q7, 8) BITS(or, q15, 16) BITS(xor, q31, 32)
  USUAL(UNARY, cmplx_conj) WIDE(UNARY, cmplx_mag_squared) FLOATS(UNARY, cmplx_mag) USUAL(BINARY, cmplx_mult_real)
  WIDE(BINARY, cmplx_mult_cmplx) BINARY(quaternion_product, f32) UNARY(quaternion_norm, f32)
  UNARY(quaternion_inverse, f32) UNARY(quaternion_conjugate, f32) UNARY(quaternion_normalize, f32)
  CONVERT(q7, q7_to_q15, q15) CONVERT(q7, q7_to_q31, q31) CONVERT(q7, q7_to_float, f32) CONVERT(q7, q7_to_f64, f64)
  CONVERT(q15, q15_to_q7, q7) CONVERT(q15, q15_to_q31, q31) CONVERT(q15, q15_to_float, f32)
  CONVERT(q15, q15_to_f64, f64) CONVERT(q31, q31_to_q7, q7) CONVERT(q31, q31_to_q15, q15)
  CONVERT(q31, q31_to_float, f32) CONVERT(q31, q31_to_f64, f64) CONVERT(f32, float_to_q7, q7)
  CONVERT(f32, float_to_q15, q15) CONVERT(f32, float_to_q31, q31) CONVERT(f32, float_to_f64, f64)
  CONVERT(f64, f64_to_q7, q7) CONVERT(f64, f64_to_q15, q15) CONVERT(f64, f64_to_q31, q31)
  CONVERT(f64, f64_to_float, f32)
}

#define OF_ONE(name, k) CALL(name, k, a_##k, n, (void *)&first)
#define WITH_PLACE(name, k) CALL(name, k, a_##k, n, (void *)&first, (void *)&second)
#define OF_TWO(name, k) CALL(name, k, a_##k, b_##k, n, (void *)&first)
#define COMPLEX(name, k) CALL(name, k, a_##k, b_##k, n, (void *)&first, (void *)&second)
#define DISTANCE(name, k) first.real = CALL(name##_distance, k, a_##k, b_##k, n)

static void statistics(void) {
  ALL(OF_ONE, power) ALL(OF_ONE, mean) FLOATS(OF_ONE, var) OF_ONE(var, q15) OF_ONE(var, q31) OF_ONE(rms, f32)
  ALL(OF_ONE, min_no_idx) ALL(OF_ONE, max_no_idx) ALL(OF_ONE, absmin_no_idx) ALL(OF_ONE, absmax_no_idx)
  ALL(WITH_PLACE, min) ALL(WITH_PLACE, max) ALL(WITH_PLACE, absmin) ALL(WITH_PLACE, absmax)
  FLOATS(OF_ONE, accumulate) ALL(OF_TWO, dot_prod) ALL(OF_TWO, mse) USUAL(COMPLEX, cmplx_dot_prod)
  FLOATS(DISTANCE, euclidean) FLOATS(DISTANCE, chebyshev) FLOATS(DISTANCE, cityblock) DISTANCE(braycurtis, f32)
  DISTANCE(canberra, f32)
}

#define FILTER(name, kind, k, ...)                    \
  {                                                   \
    arm_##kind##_##k filter = {__VA_ARGS__};          \
    memset(state_##k, 0, 4 * TAPS * sizeof(k));       \
    CALL(name, k, &filter, a_##k, out_##k, n / 8 * 2) \
  }
#define FIR(name, k) FILTER(name, fir_instance, k, TAPS, state_##k, b_##k)
#define DECIMATE(name, k) FILTER(name, fir_decimate_instance, k, 2, TAPS, b_##k, state_##k)
#define INTERPOLATE(name, k) FILTER(name, fir_interpolate_instance, k, 2, TAPS / 2, b_##k, state_##k)
#define LATTICE(name, k) FILTER(name, fir_lattice_instance, k, TAPS / 2, state_##k, b_##k)
#define LADDER(name, k) FILTER(name, iir_lattice_instance, k, TAPS / 2, state_##k, b_##k, b_##k + TAPS)
#define BIQUAD(name, k) FILTER(name, biquad_casd_df1_inst, k, STAGES, state_##k, b_##k)
#define TRANSPOSED(name, k) FILTER(name, name##_instance, k, STAGES, state_##k, b_##k)
#define SLIDING(name, k) CALL(name, k, a_##k, n / 4, b_##k, TAPS, out_##k)

static void filters(void) {
  ALL(FIR, fir) FIR(fir_fast, q15) FIR(fir_fast, q31) USUAL(DECIMATE, fir_decimate) DECIMATE(fir_decimate_fast, q31)
  USUAL(INTERPOLATE, fir_interpolate) USUAL(LATTICE, fir_lattice) USUAL(LADDER, iir_lattice)
  USUAL(BIQUAD, biquad_cascade_df1) BIQUAD(biquad_cascade_df1_fast, q31) FLOATS(TRANSPOSED, biquad_cascade_df2T)
  TRANSPOSED(biquad_cascade_stereo_df2T, f32) USUAL(SLIDING, conv) SLIDING(conv, q7) SLIDING(conv_fast, q31)
  ALL(SLIDING, correlate) SLIDING(correlate_fast, q31)
}

#define MATRIX(k, data) &(arm_matrix_instance_##k){side, side, data##_##k}
#define OF_MATRIX(name, k) CALL(name, k, MATRIX(k, a), MATRIX(k, out))
#define OF_MATRICES(name, k) CALL(name, k, MATRIX(k, a), MATRIX(k, b), MATRIX(k, out))
#define WITH_ROOM(name, k) CALL(name, k, MATRIX(k, a), MATRIX(k, b), MATRIX(k, out), state_##k)
#define BY_VECTOR(name, k) CALL(name, k, MATRIX(k, a), b_##k, out_##k)

static void matrices(void) {
  USUAL(OF_MATRICES, mat_add) WIDE(OF_MATRICES, mat_sub) FLOATS(OF_MATRICES, mat_mult) OF_MATRICES(mat_mult, q31)
  OF_MATRICES(mat_mult_fast, q31) OF_MATRICES(mat_cmplx_mult, f32) OF_MATRICES(mat_cmplx_mult, q31)
  WITH_ROOM(mat_mult, q7) WITH_ROOM(mat_mult, q15) WITH_ROOM(mat_mult_fast, q15) WITH_ROOM(mat_cmplx_mult, q15)
  WITH_ROOM(mat_mult_opt, q31) ALL(OF_MATRIX, mat_trans) USUAL(OF_MATRIX, mat_cmplx_trans)
  USUAL(BY_VECTOR, mat_vec_mult) BY_VECTOR(mat_vec_mult, q7) FLOATS(OF_MATRICES, mat_solve_upper_triangular)
  FLOATS(OF_MATRICES, mat_solve_lower_triangular)
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  REQUIRE(work.size >= 4 * TAPS && work.size <= MOST);
  for (size_t at = 0; at < ROOM; at++) {
    a_f64[at] = 0.6 + uniform(&work.random) / 4;
    b_f64[at] = uniform(&work.random) / 4;
#define SCALED(k, factor) a_##k[at] = (k)(a_f64[at] * factor), b_##k[at] = (k)(b_f64[at] * factor);
    SCALED(q7, 100) SCALED(q15, 2000) SCALED(q31, 1e7) SCALED(f32, 1)
  }
  for (size_t round = 0; round < work.rounds; round++) {
    n = (uint32_t)(work.size - below(&work.random, work.size / 4));
    side = (uint16_t)sqrt(n);
    vectors(), statistics(), filters(), matrices();
  }
  report("results", sum);
  return 0;
}

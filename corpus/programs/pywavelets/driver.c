/* Wavelet transforms of sound: several levels down and back in double precision, stationary in single. */
#include "audio.h"
#include "wt.h"

static uint64_t decompose(uint64_t sum, const double *signal, size_t size, const DiscreteWavelet *wavelet, MODE mode) {
  if (size < 64)
    return sum;
  size_t half = dwt_buffer_length(size, wavelet->dec_len, mode);
  size_t whole = idwt_buffer_length(half, wavelet->rec_len, mode);
  double *coarse = NEW(double, half), *detail = NEW(double, half), *restored = NEW(double, whole);
  REQUIRE(double_dec_a(signal, size, wavelet, coarse, half, mode) == 0);
  REQUIRE(double_dec_d(signal, size, wavelet, detail, half, mode) == 0);
  REQUIRE(double_idwt(coarse, half, detail, half, restored, whole, wavelet, mode) == 0);
  sum = decompose(fold_bytes(sum, restored, whole * sizeof *restored), coarse, half, wavelet, mode);
  free(coarse);
  free(detail);
  free(restored);
  return sum;
}

int main(int argc, char **argv) {
  static const MODE modes[] = {MODE_SYMMETRIC, MODE_PERIODIZATION, MODE_ZEROPAD, MODE_SMOOTH};
  Workload work = read_workload(argc, argv);
  int16_t *samples = sound(&work.random, work.size);
  double *signal = NEW(double, work.size);
  float *single = NEW(float, work.size), *stationary = NEW(float, work.size);
  for (size_t i = 0; i < work.size; i++)
    signal[i] = single[i] = samples[i];
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    DiscreteWavelet *wavelet = discrete_wavelet(round % 3 ? DB : SYM, 2 + (unsigned)below(&work.random, 11));
    REQUIRE(wavelet != NULL);
    sum = decompose(sum, signal, work.size, wavelet, modes[round % COUNT(modes)]);
    REQUIRE(float_swt_d(single, (int)work.size, wavelet, stationary, (int)work.size, 1 + round % 2) == 0);
    sum = fold_bytes(sum, stationary, work.size * sizeof *stationary);
    free_discrete_wavelet(wavelet);
  }
  report("coefficients", sum);
  free(samples);
  free(signal);
  free(single);
  free(stationary);
  return 0;
}

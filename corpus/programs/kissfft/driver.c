/* Filters sound in the frequency domain, with complex and real transforms of every radix. */
#include "audio.h"
#include "kiss_fftr.h"

static uint64_t filter(uint64_t sum, const int16_t *samples, size_t count, int size) {
  kiss_fft_cfg forward = kiss_fft_alloc(size, 0, NULL, NULL), inverse = kiss_fft_alloc(size, 1, NULL, NULL);
  kiss_fftr_cfg real = kiss_fftr_alloc(2 * size, 0, NULL, NULL);
  kiss_fft_cpx *frame = NEW(kiss_fft_cpx, size + 1), *spectrum = NEW(kiss_fft_cpx, size + 1);
  for (size_t start = 0; start + 2 * (size_t)size <= count; start += 2 * (size_t)size) {
    for (int i = 0; i < size; i++)
      frame[i] = (kiss_fft_cpx){samples[start + 2 * i], samples[start + 2 * i + 1]};
    kiss_fft(forward, frame, spectrum);
    memset(spectrum + size / 4, 0, size / 2 * sizeof *spectrum);
    kiss_fft(inverse, spectrum, frame);
    kiss_fftr(real, (const kiss_fft_scalar *)frame, spectrum);
    sum = fold_bytes(sum, spectrum, size * sizeof *spectrum);
  }
  free(frame);
  free(spectrum);
  kiss_fft_free(forward);
  kiss_fft_free(inverse);
  kiss_fftr_free(real);
  return sum;
}

int main(int argc, char **argv) {
  static const int sizes[] = {64, 243, 480, 1000, 1024, 308, 2048};
  Workload work = read_workload(argc, argv);
  int16_t *samples = sound(&work.random, work.size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++)
    sum = filter(sum, samples, work.size, sizes[round % COUNT(sizes)]);
  report("spectra", sum);
  free(samples);
  return 0;
}

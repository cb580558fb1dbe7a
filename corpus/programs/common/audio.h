/* Seeded sound: decaying notes over faint noise. */
#ifndef FORKWISE_AUDIO_H
#define FORKWISE_AUDIO_H

#include "workload.h"

static inline int16_t *sound(Random *random, size_t count) {
  enum { VOICES = 3, NOTE_SAMPLES = 4000 };
  int16_t *samples = NEW(int16_t, count);
  /* Each voice is a damped oscillator, which costs far less than calling sin. */
  double position[VOICES] = {0}, speed[VOICES] = {0}, pitch[VOICES] = {0};
  for (size_t i = 0; i < count; i++) {
    if (i % NOTE_SAMPLES == 0) {
      size_t voice = below(random, VOICES);
      pitch[voice] = 0.25 + 0.22 * uniform(random);
      position[voice] = 8000 * uniform(random);
      speed[voice] = 0;
    }
    double value = 150 * uniform(random);
    for (int voice = 0; voice < VOICES; voice++) {
      speed[voice] = 0.9993 * speed[voice] - pitch[voice] * position[voice];
      position[voice] += pitch[voice] * speed[voice];
      value += position[voice];
    }
    samples[i] = (int16_t)value;
  }
  return samples;
}

#endif

/* Detects speech in fixed-point sound, at every sample rate and frame length that WebRTC takes. */
#include "audio.h"
#include "webrtc/common_audio/vad/include/webrtc_vad.h"

int main(int argc, char **argv) {
  static const int rates[] = {8000, 16000, 32000, 48000};
  Workload work = read_workload(argc, argv);
  int16_t *samples = sound(&work.random, work.size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    VadInst *detector;
    REQUIRE(WebRtcVad_Create(&detector) == 0 && WebRtcVad_Init(detector) == 0);
    REQUIRE(WebRtcVad_set_mode(detector, (int)below(&work.random, 4)) == 0);
    int rate = rates[round % COUNT(rates)], length = rate / 100 * (1 + (int)(round % 3));
    for (size_t start = 0; start + (size_t)length <= work.size; start += (size_t)length) {
      int voiced = WebRtcVad_Process(detector, rate, samples + start, length);
      REQUIRE(voiced >= 0);
      sum = fold(sum, (uint64_t)voiced);
    }
    WebRtcVad_Free(detector);
  }
  report("decisions", sum);
  free(samples);
  return 0;
}

/* Encodes stereo sound as MP3, at constant and variable bit rates. */
#include "audio.h"
#include "lame.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  int16_t *left = sound(&work.random, work.size), *right = sound(&work.random, work.size);
  int capacity = (int)work.size * 2 + 16000;
  unsigned char *mp3 = NEW(unsigned char, capacity);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    lame_t lame = lame_init();
    REQUIRE(lame != NULL);
    lame_set_in_samplerate(lame, 44100);
    if (round % 2)
      lame_set_VBR(lame, vbr_default);
    else
      lame_set_brate(lame, round % 4 ? 192 : 128);
    REQUIRE(lame_init_params(lame) == 0);
    int size = lame_encode_buffer(lame, left, right, (int)work.size, mp3, capacity);
    REQUIRE(size >= 0);
    int rest = lame_encode_flush(lame, mp3 + size, capacity - size);
    REQUIRE(rest >= 0);
    sum = fold_bytes(sum, mp3, (size_t)(size + rest));
    lame_close(lame);
  }
  report("frames", sum);
  free(left);
  free(right);
  free(mp3);
  return 0;
}

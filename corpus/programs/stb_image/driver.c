/* Saves a picture as PNG and JPEG, loads each a few times and makes a thumbnail. */
#include "stb_image.h"
#include "stb_image_resize.h"
#include "stb_image_write.h"
#include "text.h"

/* Gradients under flat and grainy rectangles. */
static uint8_t *picture(Random *random, size_t width, size_t height) {
  uint8_t *pixels = NEW(uint8_t, 3 * width * height);
  for (int patch = 0; patch < 24; patch++) {
    size_t left = patch ? below(random, width) : 0, top = patch ? below(random, height) : 0;
    size_t scale = patch ? 4 : 1, colour = draw(random), grain = 1 + skewed(random, 40);
    for (size_t y = top; y < height && y < top + height / scale; y++)
      for (size_t x = 3 * left; x < 3 * width && x < 3 * (left + width / scale); x++)
        pixels[3 * width * y + x] = (uint8_t)((colour >> x % 3 * 8) + x / 16 + y / 4 + below(random, grain));
  }
  return pixels;
}

static void append(void *file, void *data, int size) { put_bytes(file, data, (size_t)size); }

static uint64_t load(uint64_t sum, const Text *file, int channels) {
  int width, height, stored;
  uint8_t *pixels = stbi_load_from_memory((uint8_t *)file->data, (int)file->size, &width, &height, &stored, channels);
  REQUIRE(pixels != NULL);
  sum = fold_bytes(sum, pixels, (size_t)(width * height * channels));
  stbi_image_free(pixels);
  return sum;
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  int width = (int)work.size + 3, height = width * 3 / 4;
  size_t thumbnail_size = (size_t)(3 * (width / 2) * (height / 2));
  uint8_t *pixels = picture(&work.random, (size_t)width, (size_t)height), *thumbnail = NEW(uint8_t, thumbnail_size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    Text png = empty_text(), jpeg = empty_text();
    REQUIRE(stbi_write_png_to_func(append, &png, width, height, 3, pixels, 0));
    REQUIRE(stbi_write_jpg_to_func(append, &jpeg, width, height, 3, pixels, round % 2 ? 95 : 75));
    for (int channels = 3; channels <= 4; channels++)
      sum = load(load(sum, &png, channels), &jpeg, channels);
    REQUIRE(stbir_resize_uint8(pixels, width, height, 0, thumbnail, width / 2, height / 2, 0, 3));
    sum = fold_bytes(sum, thumbnail, thumbnail_size);
    free(png.data);
    free(jpeg.data);
  }
  report("pixels", sum);
  free(pixels);
  free(thumbnail);
  return 0;
}

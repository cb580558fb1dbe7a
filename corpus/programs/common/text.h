/* Seeded prose, logs and binary records, about as compressible as real ones. */
#ifndef FORKWISE_TEXT_H
#define FORKWISE_TEXT_H

#include "workload.h"

/* Always ends in a NUL, which size does not count. */
typedef struct {
  char *data;
  size_t size, capacity;
} Text;

static inline Text empty_text(void) {
  Text text = {NEW(char, 256), 0, 256};
  return text;
}

static inline void put_bytes(Text *text, const void *bytes, size_t size) {
  if (text->size + size >= text->capacity) {
    text->capacity = 2 * (text->size + size);
    text->data = (char *)realloc(text->data, text->capacity);
    REQUIRE(text->data != NULL);
  }
  memcpy(text->data + text->size, bytes, size);
  text->size += size;
  text->data[text->size] = 0;
}

static inline void put(Text *text, const char *string) { put_bytes(text, string, strlen(string)); }

static inline void put_number(Text *text, const char *format, size_t number) {
  char digits[64];
  snprintf(digits, sizeof digits, format, number);
  put(text, digits);
}

/* A word is spelled from its rank, so common words are short and come back often. */
static inline void put_word(Text *text, Random *random) {
  static const char letters[] = "eeeeetttaaaoooiiinnnssshhrrddllcumwfgypbvk";
  size_t rank = skewed(random, below(random, 3) ? 300 : 12000);
  Random spelling = {fold(1, rank)};
  char word[16];
  size_t length = 2 + below(&spelling, rank < 30 ? 3 : 9);
  for (size_t i = 0; i < length; i++)
    word[i] = letters[below(&spelling, sizeof letters - 1)];
  put_bytes(text, word, length);
}

static inline void put_words(Text *text, Random *random, size_t most) {
  for (size_t left = 1 + below(random, most); left > 0; left--) {
    put_word(text, random);
    if (left > 1)
      put(text, below(random, 12) ? " " : ", ");
  }
}

static inline void put_log_line(Text *text, Random *random) {
  static const char *const methods[] = {"GET /", "GET /api/v2/", "POST /api/v2/", "GET /static/"};
  put_number(text, "10.0.%zu", skewed(random, 20));
  put_number(text, ".%zu ", skewed(random, 255));
  put_number(text, "[2024-03-%02zu ", 1 + text->size / 65536 % 28);
  put_number(text, "12:%02zu] \"", text->size / 1024 % 60);
  put(text, methods[skewed(random, COUNT(methods))]);
  put_word(text, random);
  put(text, below(random, 9) ? " HTTP/1.1\" 200 " : " HTTP/1.1\" 404 ");
  put_number(text, "%zu ", skewed(random, 90000));
  put_word(text, random);
  put(text, "@example.org\n");
}

static inline void put_record(Text *text, Random *random) {
  uint32_t record[6] = {(uint32_t)text->size, 0, 0, 0, 0, 0};
  record[1] = (uint32_t)skewed(random, 16);
  record[2] = 50000 + (uint32_t)below(random, 700);
  record[4] = below(random, 4) ? 0 : draw(random);
  put_bytes(text, record, sizeof record);
}

/* Like an archive of small files. The seed also decides how much there is of each kind. */
static inline Text mixed_data(Random *random, size_t size) {
  Text text = empty_text();
  size_t prose_share = 30 + below(random, 30);
  while (text.size < size) {
    size_t kind = below(random, 100);
    for (size_t end = text.size + 500 + below(random, 6000); text.size < end;) {
      if (kind < prose_share) {
        put_words(&text, random, 24);
        put(&text, below(random, 4) ? ". " : ".\n\n");
      } else if (kind < 80) {
        put_log_line(&text, random);
      } else if (kind < 96) {
        put_record(&text, random);
      } else {
        uint32_t noise = draw(random);
        put_bytes(&text, &noise, sizeof noise);
      }
    }
  }
  text.size = size;
  text.data[size] = 0;
  return text;
}

#endif

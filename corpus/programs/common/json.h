/* A seeded JSON document shaped like an API's answer. */
#ifndef FORKWISE_JSON_H
#define FORKWISE_JSON_H

#include "text.h"

static inline void put_json_item(Text *text, Random *random, int depth) {
  put_number(text, "{\"id\": %zu,\n    \"title\": \"", draw(random));
  put_words(text, random, 5);
  put(text, "\",\n    \"body\": \"");
  put_words(text, random, 30);
  put(text, below(random, 4) ? "" : "\\n\\\"caf\\u00e9\\\" na\xc3\xafve");
  put(text, below(random, 2) ? "\",\n    \"public\": true," : "\",\n    \"owner\": null,");
  put(text, "\n    \"track\": [0");
  for (size_t left = skewed(random, 60); left > 0; left--) {
    put_number(text, left % 2 ? ", %zu" : ", -%zu", below(random, 180));
    if (below(random, 4))
      put_number(text, ".%zu", below(random, 10000000));
  }
  put(text, "],\n    \"replies\": [");
  for (size_t left = depth < 3 ? skewed(random, 6) : 0; left > 0; left--) {
    put_json_item(text, random, depth + 1);
    put(text, left > 1 ? ", " : "");
  }
  put(text, "]}");
}

static inline Text json_document(Random *random, size_t size) {
  Text text = empty_text();
  do {
    put(&text, text.size ? ",\n  " : "[");
    put_json_item(&text, random, 0);
  } while (text.size < size);
  put(&text, "]");
  return text;
}

#endif

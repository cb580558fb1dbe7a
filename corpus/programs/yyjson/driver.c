/* Parses JSON, copies it into a mutable document, compares the copies and writes them out. */
#include "json.h"
#include "yyjson.h"

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text text = json_document(&work.random, work.size);
  /* With malloc, a third of the time would go to page faults. */
  size_t pool_size = 64 * text.size;
  char *memory = NEW(char, pool_size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    yyjson_alc pool;
    REQUIRE(yyjson_alc_pool_init(&pool, memory, pool_size));
    yyjson_doc *document = yyjson_read_opts(text.data, text.size, 0, &pool, NULL);
    REQUIRE(document != NULL);
    size_t size = 0;
    char *written = round % 2 ? yyjson_write_opts(document, YYJSON_WRITE_PRETTY, &pool, &size, NULL)
                              : yyjson_mut_write_opts(yyjson_doc_mut_copy(document, &pool), 0, &pool, &size, NULL);
    REQUIRE(written != NULL);
    yyjson_doc *again = yyjson_read_opts(written, size, 0, &pool, NULL);
    REQUIRE(yyjson_equals(yyjson_doc_get_root(document), yyjson_doc_get_root(again)));
    sum = fold_bytes(sum, written, size);
  }
  report("written", sum);
  free(memory);
  free(text.data);
  return 0;
}

/* Finds every match of several patterns in prose and logs, by backtracking and with the DFA matcher. */
#include "pcre2.h"
#include "text.h"

static const char *const patterns[] = {
    "[\\w.+-]+@[\\w.-]+\\.[a-z]{2,}",
    "\\b(?:\\d{1,3}\\.){3}\\d{1,3}\\b",
    "(?i)\"(get|post) ([^ \"]*) http/1\\.[01]\" 404",
    "\\b(\\w+)\\s+\\1\\b",
    "(?m)^[^\\n]*\\bte[a-z]*s\\b.*$",
    "(*UTF)\\p{L}{9,}(?=[,.])",
};

static uint64_t search(uint64_t sum, const char *pattern, const Text *text, int dfa) {
  int error, workspace[1000];
  PCRE2_SIZE at;
  pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &at, NULL);
  REQUIRE(code != NULL);
  pcre2_match_data *match = pcre2_match_data_create(16, NULL);
  PCRE2_SPTR subject = (PCRE2_SPTR)text->data;
  for (at = 0;;) {
    uint32_t options = at ? PCRE2_NO_UTF_CHECK : 0;
    int result = dfa ? pcre2_dfa_match(code, subject, text->size, at, options, match, NULL, workspace, COUNT(workspace))
                     : pcre2_match(code, subject, text->size, at, options, match, NULL);
    if (result == PCRE2_ERROR_NOMATCH)
      break;
    REQUIRE(result >= 0);
    at = pcre2_get_ovector_pointer(match)[1];
    sum = fold(sum, at);
  }
  pcre2_match_data_free(match);
  pcre2_code_free(code);
  return sum;
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text text = empty_text();
  while (text.size < work.size) {
    put_words(&text, &work.random, 30);
    put(&text, ".\n");
    put_log_line(&text, &work.random);
  }
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    for (size_t i = 0; i < COUNT(patterns); i++)
      sum = search(sum, patterns[i], &text, 0);
    sum = search(sum, patterns[1 + round % 2], &text, 1);
  }
  report("matches", sum);
  free(text.data);
  return 0;
}

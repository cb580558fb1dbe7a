/* Parses Markdown, and renders it as HTML, XML and wrapped Markdown. */
#include "cmark-gfm.h"
#include "text.h"

static void put_line(Text *text, Random *random) {
  static const char *const marks[][2] = {{"*", "*"},   {"**", "**"},    {"`", "`"}, {"[", "](/docs/page \"title\")"},
                                         {"\"", "\""}, {"<b>", "</b>"}, {"[", "][spec]"}, {"&amp; ", " caf\xc3\xa9"}};
  for (size_t spans = below(random, 3); spans > 0; spans--) {
    const char *const *mark = marks[below(random, COUNT(marks))];
    put_words(text, random, 8);
    put(text, " ");
    put(text, mark[0]);
    put_words(text, random, 3);
    put(text, mark[1]);
    put(text, " ");
  }
  put_words(text, random, 12);
  put(text, ".\n");
}

static Text markdown(Random *random, size_t size) {
  static const char *const prefixes[] = {"", "", "", "- ", "1. ", "> ", "    ", "## ", "> - "};
  Text text = empty_text();
  put(&text, "[spec]: /spec\n\n");
  while (text.size < size) {
    const char *prefix = prefixes[below(random, COUNT(prefixes))];
    int fenced = below(random, 12) == 0;
    put(&text, fenced ? "```c\n" : "");
    for (size_t lines = 1 + below(random, 6); lines > 0; lines--) {
      put(&text, prefix);
      put_line(&text, random);
    }
    put(&text, fenced ? "```\n\n" : "\n");
  }
  return text;
}

static uint64_t consume(uint64_t sum, char *rendered) {
  sum = fold_bytes(sum, rendered, strlen(rendered));
  free(rendered);
  return sum;
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  Text text = markdown(&work.random, work.size);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    int options = round % 2 ? CMARK_OPT_SMART : CMARK_OPT_VALIDATE_UTF8;
    cmark_node *document = cmark_parse_document(text.data, text.size, options);
    sum = consume(sum, cmark_render_html(document, options, NULL));
    if (round % 8 == 1)
      sum = consume(sum, cmark_render_commonmark(document, options, 72));
    if (round % 8 == 2)
      sum = consume(sum, cmark_render_xml(document, options));
    cmark_node_free(document);
  }
  report("rendered", sum);
  free(text.data);
  return 0;
}

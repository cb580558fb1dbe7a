// Parses JSON with and without validation, and writes it compact and indented.
#include "json.h"
#include "rapidjson/document.h"
#include "rapidjson/prettywriter.h"

int main(int argc, char **argv) {
  using namespace rapidjson;
  Workload work = read_workload(argc, argv);
  Text text = json_document(&work.random, work.size);
  uint64_t sum = 0;
  StringBuffer written;
  for (size_t round = 0; round < work.rounds; round++) {
    Document document;
    written.Clear();
    if (round % 2) {
      REQUIRE(!document.Parse(text.data).HasParseError());
      Writer<StringBuffer> writer(written);
      document.Accept(writer);
    } else {
      REQUIRE(!document.Parse<kParseValidateEncodingFlag | kParseFullPrecisionFlag>(text.data).HasParseError());
      PrettyWriter<StringBuffer> writer(written);
      document.Accept(writer);
    }
    sum = fold_bytes(sum, written.GetString(), written.GetSize());
  }
  report("written", sum);
  free(text.data);
  return 0;
}

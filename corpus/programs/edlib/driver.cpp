// Aligns noisy DNA reads to a genome: globally, by prefix and anywhere within a window.
#include <string>

#include "edlib.h"
#include "workload.h"

static std::string with_errors(Random *random, const std::string &original) {
  std::string read;
  for (char base : original) {
    size_t event = below(random, 100);
    if (event < 6)
      read += "ACGT"[below(random, 4)];
    if (event >= 3 && event < 97)
      read += base;
  }
  return read;
}

int main(int argc, char **argv) {
  static const EdlibAlignMode modes[] = {EDLIB_MODE_NW, EDLIB_MODE_SHW, EDLIB_MODE_HW};
  Workload work = read_workload(argc, argv);
  std::string genome(20 * (work.size + 100), 'A');
  for (char &base : genome)
    base = "ACGT"[below(&work.random, 4)];
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    size_t length = 100 + below(&work.random, work.size), start = below(&work.random, genome.size() / 2);
    std::string read = with_errors(&work.random, genome.substr(start, length));
    EdlibAlignMode mode = modes[round % COUNT(modes)];
    EdlibAlignConfig config = edlibNewAlignConfig(-1, mode, round % 2 ? EDLIB_TASK_PATH : EDLIB_TASK_LOC, nullptr, 0);
    int window = static_cast<int>(mode == EDLIB_MODE_NW ? length : 6 * length);
    EdlibAlignResult result = edlibAlign(read.data(), static_cast<int>(read.size()), &genome[start], window, config);
    REQUIRE(result.status == EDLIB_STATUS_OK);
    sum = fold_bytes(fold(sum, result.editDistance), result.alignment, result.alignmentLength);
    edlibFreeAlignResult(result);
  }
  report("alignments", sum);
  return 0;
}

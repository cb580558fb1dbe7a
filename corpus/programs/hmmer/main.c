#include <string.h>

int hmmbuild_main(int, char **);
int hmmsearch_main(int, char **);
int hmmalign_main(int, char **);
int hmmemit_main(int, char **);
int hmmpress_main(int, char **);
int hmmscan_main(int, char **);
int phmmer_main(int, char **);
int jackhmmer_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "hmmbuild"))
    return hmmbuild_main(argc - 1, argv + 1);
  if (!strcmp(tool, "hmmsearch"))
    return hmmsearch_main(argc - 1, argv + 1);
  if (!strcmp(tool, "hmmalign"))
    return hmmalign_main(argc - 1, argv + 1);
  if (!strcmp(tool, "hmmemit"))
    return hmmemit_main(argc - 1, argv + 1);
  if (!strcmp(tool, "hmmpress"))
    return hmmpress_main(argc - 1, argv + 1);
  if (!strcmp(tool, "hmmscan"))
    return hmmscan_main(argc - 1, argv + 1);
  if (!strcmp(tool, "phmmer"))
    return phmmer_main(argc - 1, argv + 1);
  if (!strcmp(tool, "jackhmmer"))
    return jackhmmer_main(argc - 1, argv + 1);
  return 2;
}

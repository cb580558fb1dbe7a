#include <string.h>

int opj_compress_main(int, char **);
int opj_decompress_main(int, char **);
int opj_dump_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "opj_compress"))
    return opj_compress_main(argc - 1, argv + 1);
  if (!strcmp(tool, "opj_decompress"))
    return opj_decompress_main(argc - 1, argv + 1);
  if (!strcmp(tool, "opj_dump"))
    return opj_dump_main(argc - 1, argv + 1);
  return 2;
}

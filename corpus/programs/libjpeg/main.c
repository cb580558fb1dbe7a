#include <string.h>

int cjpeg_main(int, char **);
int djpeg_main(int, char **);
int jpegtran_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "cjpeg"))
    return cjpeg_main(argc - 1, argv + 1);
  if (!strcmp(tool, "djpeg"))
    return djpeg_main(argc - 1, argv + 1);
  if (!strcmp(tool, "jpegtran"))
    return jpegtran_main(argc - 1, argv + 1);
  return 2;
}

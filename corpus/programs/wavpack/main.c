#include <string.h>

int wavpack_main(int, char **);
int wvunpack_main(int, char **);
int wvgain_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "wavpack"))
    return wavpack_main(argc - 1, argv + 1);
  if (!strcmp(tool, "wvunpack"))
    return wvunpack_main(argc - 1, argv + 1);
  if (!strcmp(tool, "wvgain"))
    return wvgain_main(argc - 1, argv + 1);
  return 2;
}

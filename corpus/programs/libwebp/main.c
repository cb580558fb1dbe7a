#include <string.h>

int cwebp_main(int, char **);
int dwebp_main(int, char **);
int img2webp_main(int, char **);
int webpinfo_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "cwebp"))
    return cwebp_main(argc - 1, argv + 1);
  if (!strcmp(tool, "dwebp"))
    return dwebp_main(argc - 1, argv + 1);
  if (!strcmp(tool, "img2webp"))
    return img2webp_main(argc - 1, argv + 1);
  if (!strcmp(tool, "webpinfo"))
    return webpinfo_main(argc - 1, argv + 1);
  return 2;
}

#include <string.h>

int qhull_main(int, char **);
int rbox_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "qhull"))
    return qhull_main(argc - 1, argv + 1);
  if (!strcmp(tool, "rbox"))
    return rbox_main(argc - 1, argv + 1);
  return 2;
}

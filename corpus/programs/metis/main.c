#include <string.h>

int gpmetis_main(int, char **);
int ndmetis_main(int, char **);
int mpmetis_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "gpmetis"))
    return gpmetis_main(argc - 1, argv + 1);
  if (!strcmp(tool, "ndmetis"))
    return ndmetis_main(argc - 1, argv + 1);
  if (!strcmp(tool, "mpmetis"))
    return mpmetis_main(argc - 1, argv + 1);
  return 2;
}

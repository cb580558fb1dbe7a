#include <string.h>

int selftest_main(int, char **);
int inspect_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "selftest"))
    return selftest_main(argc - 1, argv + 1);
  if (!strcmp(tool, "inspect"))
    return inspect_main(argc - 1, argv + 1);
  return 2;
}

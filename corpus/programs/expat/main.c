#include <string.h>

int runtests_main(int, char **);
int xmlwf_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "runtests"))
    return runtests_main(argc - 1, argv + 1);
  if (!strcmp(tool, "xmlwf"))
    return xmlwf_main(argc - 1, argv + 1);
  return 2;
}

#include <string.h>

int xmllint_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "xmllint"))
    return xmllint_main(argc - 1, argv + 1);
  return 2;
}

#include <string.h>

int test_utf8_main(int, char **);
int test_back_main(int, char **);
int test_options_main(int, char **);
int test_syntax_main(int, char **);
int testc_main(int, char **);
int testu_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "test_utf8"))
    return test_utf8_main(argc - 1, argv + 1);
  if (!strcmp(tool, "test_back"))
    return test_back_main(argc - 1, argv + 1);
  if (!strcmp(tool, "test_options"))
    return test_options_main(argc - 1, argv + 1);
  if (!strcmp(tool, "test_syntax"))
    return test_syntax_main(argc - 1, argv + 1);
  if (!strcmp(tool, "testc"))
    return testc_main(argc - 1, argv + 1);
  if (!strcmp(tool, "testu"))
    return testu_main(argc - 1, argv + 1);
  return 2;
}

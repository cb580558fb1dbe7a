#include <string.h>

int opus_demo_main(int, char **);
int test_opus_projection_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "opus_demo"))
    return opus_demo_main(argc - 1, argv + 1);
  if (!strcmp(tool, "test_opus_projection"))
    return test_opus_projection_main(argc - 1, argv + 1);
  return 2;
}

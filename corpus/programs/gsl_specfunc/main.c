#include <string.h>

int specfunc_main(int, char **);
int poly_main(int, char **);
int sum_main(int, char **);
int cheb_main(int, char **);
int roots_main(int, char **);
int deriv_main(int, char **);

int main(int argc, char **argv) {
  const char *tool = argc > 1 ? argv[1] : "";
  if (!strcmp(tool, "specfunc"))
    return specfunc_main(argc - 1, argv + 1);
  if (!strcmp(tool, "poly"))
    return poly_main(argc - 1, argv + 1);
  if (!strcmp(tool, "sum"))
    return sum_main(argc - 1, argv + 1);
  if (!strcmp(tool, "cheb"))
    return cheb_main(argc - 1, argv + 1);
  if (!strcmp(tool, "roots"))
    return roots_main(argc - 1, argv + 1);
  if (!strcmp(tool, "deriv"))
    return deriv_main(argc - 1, argv + 1);
  return 2;
}

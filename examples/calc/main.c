// calc FILE COUNT prints, for each formula of the file, its sum over x from 1 to COUNT.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "calc.h"

enum { MOST = 64 };

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file) {
    fputs("usage: calc FILE COUNT\n", stderr);
    return 1;
  }
  Node *formulas[MOST];
  uint64_t sums[MOST] = {0}, last = strtoull(argv[2], NULL, 10);
  int count = 0;
  for (char line[1024]; count < MOST && fgets(line, sizeof line, file);)
    formulas[count++] = parse(line);
  fclose(file);
  for (uint64_t x = 1; x <= last; x++)
    for (int i = 0; i < count; i++)
      sums[i] += evaluate(formulas[i], x);
  for (int i = 0; i < count; i++)
    printf("%" PRIu64 "\n", sums[i]);
  return 0;
}

#include <stdint.h>

// `op` is an operator's own character, 'x' for the variable, or '0' for a number.
typedef struct Node {
  char op;
  uint64_t number;
  struct Node *left, *right, *otherwise;
} Node;

Node *parse(const char *text);
uint64_t evaluate(const Node *node, uint64_t x);

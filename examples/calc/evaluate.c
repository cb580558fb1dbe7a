#include "calc.h"

// Dividing by zero gives zero.
uint64_t evaluate(const Node *node, uint64_t x) {
  if (node->op == '0')
    return node->number;
  if (node->op == 'x')
    return x;
  uint64_t left = evaluate(node->left, x);
  if (node->op == '?')
    return evaluate(left ? node->right : node->otherwise, x);
  uint64_t right = evaluate(node->right, x);
  switch (node->op) {
  case '+':
    return left + right;
  case '-':
    return left - right;
  case '*':
    return left * right;
  case '/':
    return right ? left / right : 0;
  case '%':
    return right ? left % right : 0;
  case '<':
    return left < right;
  default:
    return left == right;
  }
}

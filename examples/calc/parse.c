#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calc.h"

// The binary operators, those that bind least first.
static const char *const levels[] = {"<=", "+-", "*/%"};
static const char *at;

static void fail(const char *problem) {
  fprintf(stderr, "calc: %s at: %s\n", problem, at);
  exit(1);
}

static char peek(void) {
  while (isspace((unsigned char)*at))
    at++;
  return *at;
}

static void expect(char wanted) {
  if (peek() != wanted)
    fail("unexpected text");
  at++;
}

static Node *new_node(char op, Node *left) {
  Node *node = calloc(1, sizeof *node);
  if (!node)
    fail("out of memory");
  node->op = op;
  node->left = left;
  return node;
}

static Node *choice(void);

static Node *operand(void) {
  Node *node;
  if (peek() == '(') {
    at++;
    node = choice();
    expect(')');
  } else if (isdigit((unsigned char)*at)) {
    for (node = new_node('0', NULL); isdigit((unsigned char)*at); at++)
      node->number = node->number * 10 + (uint64_t)(*at - '0');
  } else {
    expect('x');
    node = new_node('x', NULL);
  }
  return node;
}

static Node *binary(size_t level) {
  if (level == sizeof levels / sizeof *levels)
    return operand();
  Node *node = binary(level + 1);
  while (peek() && strchr(levels[level], *at)) {
    node = new_node(*at++, node);
    node->right = binary(level + 1);
  }
  return node;
}

static Node *choice(void) {
  Node *node = binary(0);
  if (peek() != '?')
    return node;
  node = new_node(*at++, node);
  node->right = choice();
  expect(':');
  node->otherwise = choice();
  return node;
}

Node *parse(const char *text) {
  at = text;
  Node *node = choice();
  expect('\0');
  return node;
}

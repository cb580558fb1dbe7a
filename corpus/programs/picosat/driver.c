/* Solves random 3-SAT near the threshold of satisfiability, and graph colourings. */
#include "picosat.h"
#include "workload.h"

static void add_random_clauses(PicoSAT *solver, Random *random, size_t variables) {
  for (size_t clause = 0; clause < variables * 426 / 100; clause++) {
    for (int i = 0; i < 3; i++) {
      int variable = 1 + (int)below(random, variables);
      picosat_add(solver, below(random, 2) ? variable : -variable);
    }
    picosat_add(solver, 0);
  }
}

static void add_colouring(PicoSAT *solver, Random *random, size_t nodes) {
  enum { COLOURS = 4 };
  for (int node = 0; node < (int)nodes; node++) {
    for (int colour = 1; colour <= COLOURS; colour++)
      picosat_add(solver, node * COLOURS + colour);
    picosat_add(solver, 0);
  }
  for (size_t edge = 0; edge < nodes * 43 / 10; edge++) {
    int from = (int)below(random, nodes), to = (int)below(random, nodes);
    for (int colour = 1; colour <= COLOURS && from != to; colour++)
      picosat_add_arg(solver, -(from * COLOURS + colour), -(to * COLOURS + colour), 0);
  }
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    PicoSAT *solver = picosat_init();
    if (round % 3 == 2)
      add_colouring(solver, &work.random, work.size / 2 + 1);
    else
      add_random_clauses(solver, &work.random, work.size);
    int result = picosat_sat(solver, 6000);
    sum = fold(fold(sum, (uint64_t)result), picosat_propagations(solver));
    for (int variable = 1; result == PICOSAT_SATISFIABLE && variable <= picosat_variables(solver); variable++)
      sum = fold(sum, picosat_deref(solver, variable) > 0);
    picosat_reset(solver);
  }
  report("solutions", sum);
  return 0;
}

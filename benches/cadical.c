// Gives a SAT solver hard random formulas, pigeonhole formulas and one formula under many assumptions.
#include "workload.h"
#include "ccadical.h"

enum { SATISFIABLE = 10, UNSATISFIABLE = 20 };

static int random_literal(int variables) {
  int variable = 1 + random_below(variables);
  return random_below(2) ? variable : -variable;
}

static CCaDiCaL *random_formula(int variables, int clauses) {
  CCaDiCaL *solver = ccadical_init();
  for (int index = 0; index < 4 * clauses; index++) ccadical_add(solver, index % 4 < 3 ? random_literal(variables) : 0);
  return solver;
}

// Adds the verdict to `sum`, and the solution if there is one.
static uint32_t solve(uint32_t sum, CCaDiCaL *solver, int variables) {
  int verdict = ccadical_solve(solver);
  for (int variable = 1; verdict == SATISFIABLE && variable <= variables; variable++)
    sum = sum * 31 + ccadical_val(solver, variable);
  return sum * 31 + verdict;
}

static void pigeons(int holes) {
  CCaDiCaL *solver = ccadical_init();
  for (int pigeon = 0; pigeon <= holes; pigeon++) {
    for (int hole = 1; hole <= holes; hole++) ccadical_add(solver, pigeon * holes + hole);
    ccadical_add(solver, 0);
    for (int seat = 1; seat <= pigeon * holes; seat++) {
      ccadical_add(solver, -seat);
      ccadical_add(solver, -(pigeon * holes + (seat - 1) % holes + 1));
      ccadical_add(solver, 0);
    }
  }
  REQUIRE(ccadical_solve(solver) == UNSATISFIABLE);
  ccadical_release(solver);
}

int main(int count, char **arguments) {
  int scale = atoi(arguments[1]);
  uint32_t sum = 0;
  for (int round = 0; round < scale; round++) {
    CCaDiCaL *solver = random_formula(140, 596);
    ccadical_simplify(solver);
    sum = solve(sum, solver, 140);
    ccadical_release(solver);
    pigeons(6);
  }
  printf("random formulas: %08x\n", sum);

  CCaDiCaL *solver = random_formula(400, 1300);
  for (int round = 0; round < 5 * scale; round++) {
    for (int index = 0; index < 30; index++) ccadical_assume(solver, random_literal(400));
    sum = solve(sum, solver, 400);
  }
  printf("assumptions: %08x\n", sum);
  ccadical_release(solver);
}

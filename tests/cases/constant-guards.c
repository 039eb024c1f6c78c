// Code that `__builtin_constant_p` rules out is left out at every level, so what it calls needs no definition.
#include "support/case.h"

int defined_nowhere(int);

static inline __attribute__((always_inline)) int checked(int n) {
  if (__builtin_constant_p(n) && n > 3) defined_nowhere(n);
  return __builtin_constant_p(n) ? defined_nowhere(n) : n + 1;
}

int main(int count, char **arguments) { SHOW(checked(count)), SHOW(!__builtin_constant_p(count) || defined_nowhere(count)); }

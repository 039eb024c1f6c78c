// Branches just within and just beyond a short reach, and constants in a function too long for one literal pool.
#include "support/case.h"

static volatile unsigned cell;
static volatile double real;

#define ONE cell++;
#define GROW(n) if (bits >> n % 8 & 1) { cell += n; SOME(n) }
#define SOME(n) if (n & 1) ONE if (n & 2) { ONE ONE } if (n & 4) { ONE ONE ONE ONE } if (n & 8) { EIGHT } if (n & 16) { EIGHT EIGHT }
#define EIGHT ONE ONE ONE ONE ONE ONE ONE ONE
#define CONSTANTS(n) real = real / 1.##n + 0.##n; cell ^= 0x12345 * n; if (cell % 64 == n) goto again;

APART void run(unsigned bits) {
  int rounds = 3;
again:
  if (!rounds--) return;
  EACH_40(GROW) EACH_40(CONSTANTS) EACH_40(GROW) EACH_40(CONSTANTS)
  goto again;
}

int main(void) {
  for (unsigned bits = 0; bits < 256; bits += 37) run(bits), SHOW(cell), SHOW_REAL(real);
}

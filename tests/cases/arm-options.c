// Singles and doubles under pressure in 32 D registers, hardware division, and accesses that fuse.
// targets: armv7a
// flags: -mcpu=cortex-a15 -mfpu=vfpv3 -ffp-contract=off -ffixed-r9
#include "support/case.h"

#define DECLARE(n) float single##n = OPAQUE(n / 4.0f); double whole##n = OPAQUE(n / 8.0);
#define MIX(n) { float old = single##n; single##n = last + 1; last = old; whole##n = whole##n / 2 + old; }
#define PRINT(n) printf("%a %a\n", single##n, whole##n);

// Each single fills the gap that the double before it left, so the moves between the two calls overlap.
APART double turn(int rounds, float a, double b, float c, double d, float e, double f) {
  if (!rounds) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
  return turn(rounds - 1, e, f, a, b, c, d) + turn(0, b, a, d, c, f, e);
}

APART void pressure(int rounds) {
  EACH_40(DECLARE)
  for (float last = 0; rounds--;) {
    EACH_40(MIX)
    if (rounds % 3 == 0) last = turn(rounds, single10, whole11, single12, whole13, single14, whole15);
  }
  EACH_40(PRINT)
}

APART int64_t copy_back(int64_t *to, const int64_t *from, int count) {
  int64_t sum = 0;
  while (count--) sum += *--to = *from++;
  return sum;
}

// Each cell gets its own address, so the store's register is its base.
APART void **point_at_themselves(void **cell, int count) {
  for (; count--; cell++) *cell = cell;
  return cell;
}

struct __attribute__((packed)) Odd { char first; int64_t wide; double real; };

APART void swap_odd(struct Odd *odd) {
  int64_t wide = odd->wide;
  odd->wide = odd->real;
  odd->real = wide;
}

int main(void) {
  pressure(OPAQUE(7));
  SHOW(OPAQUE(-100) / OPAQUE(7)), SHOW(OPAQUE(-100) % OPAQUE(7)), SHOW(OPAQUE(-100u) / OPAQUE(7u)), SHOW(OPAQUE(-100u) % OPAQUE(7u));
  int64_t from[] = {1ll << 40, -2, 3}, to[3];
  SHOW(copy_back(to + 3, from, OPAQUE(3))), SHOW(checksum(to, sizeof to));
  void *cells[5];
  REQUIRE(point_at_themselves(cells, OPAQUE(5)) == cells + 5 && cells[0] == cells && cells[4] == cells + 4);
  _Alignas(8) struct Odd odd = {1, 1ll << 35, 9};
  swap_odd(&odd);
  SHOW(odd.wide), SHOW_REAL(odd.real);
}

// Interpreters that dispatch through label addresses and label differences, with values live across each jump.
#include "support/case.h"

APART long long by_address(const unsigned char *code, int rounds) {
  static void *const labels[] = {&&add, &&swap, &&scale, &&call, &&loop, &&stop};
  long long a = 1, b = 2, c = 3;
  double real = 0.5;
  const unsigned char *at = code;
#define NEXT goto *labels[*at++]
  NEXT;
add: a += b, c ^= a; NEXT;
swap: { long long old = a; a = b, b = c, c = old; } NEXT;
scale: real = real * 1.5 + (a & 7);
call: b += printf("%d ", rounds); NEXT;
loop: if (rounds--) at = code; else goto add; NEXT;
stop: return a + 3 * b + 5 * c + (long long)real;
}

APART int by_difference(int n) {
  static const int offsets[] = {&&zero - &&zero, &&one - &&zero, &&two - &&zero};
  int sum = 0;
again: goto *(&&zero + offsets[n % 3]);
zero: sum += 7;
one: sum *= 3;
two: if (n--) goto again;
  return sum;
}

APART int by_choice(int n) {
  void *volatile place = n > 2 ? &&large : &&small;
  if (n < 0) goto large;
  goto *place;
small: n += 100;
large: return n * 2;
}

int main(void) {
  SHOW(by_address(OPAQUE(&"\0\1\2\1\0\3\1\4\5"[0]), OPAQUE(9)));
  SHOW(by_difference(OPAQUE(11)));
  for (int n = -1; n < 5; n++) SHOW(by_choice(n));
}

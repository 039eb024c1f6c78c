// Loops with several entries, and values that live through them.
#include "support/case.h"

APART unsigned tangle(unsigned x, int fuel) {
#define DECLARE(n) unsigned v##n = x + n;
  EACH_8(DECLARE, 1) EACH_8(DECLARE, 2)
  double real = x;
  if (x & 1) goto second;
  if (x & 2) goto third;
first: v10 += v21, v11 ^= v10, v22 += v12, real += 1;
  if (fuel-- < 0) goto done;
  if (v11 & 4) goto third;
second: v12 = v12 * 3 + v23, v24 -= v13, v14 += v25;
  if (v12 % 5 == 0) v15 += printf("%u ", v14 % 10);
  if (v12 & 8 && fuel-- > 0) goto fourth;
third: { unsigned old = v16; v16 = v26, v26 = v17 + 1, v17 = old; }
  if (v16 & 2) goto first;
fourth: v27 += v16 >> 1, v20 ^= v27, real /= 2;
  if (fuel-- > 0) { if (v20 & 1) goto second; else goto third; }
done:
#define SUM(n) x = x * 7 + v##n;
  EACH_8(SUM, 1) EACH_8(SUM, 2)
  return x + (int)real;
}

APART void unrolled_copy(volatile char *to, const char *from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
  case 0: do { *to++ = *from++;
  case 3: *to++ = *from++;
  case 2: *to++ = *from++;
  case 1: *to++ = *from++; } while (--rounds);
  }
}

int main(void) {
  for (int n = 1; n < 12; n++) {
    char text[16] = {0};
    unrolled_copy(text, "abcdefghijklmno", n), puts(text);
    SHOW(tangle(n, n * 9));
  }
}

// More live values than registers, of each class, through loops, calls, branches and instructions with fixed registers.
#include "support/case.h"

static volatile int sink;
APART int disturb(int n) { char text[32]; return snprintf(text, sizeof text, "%g", n * 0.5); }

#define DECLARE(n) Type v##n = OPAQUE(n);
#define STEP(n) v##n = NEXT(v##n, last), last = v##n;
#define ROTATE(n) { Type old = v##n; v##n = last, last = old; }
#define BRANCH(n) if (round >> n % 5 & 1) v##n += last; else if (__builtin_expect(round == n, 0)) last += disturb(round);
#define SUM(n) sum = sum * 3 + (long long)v##n;
#define PRESSURE(name, type) \
  APART unsigned long long name(int rounds) { \
    typedef type Type; \
    EACH_24(DECLARE) \
    Type last = 1; \
    for (int round = 0; round < rounds; round++) { \
      EACH_24(STEP) \
      if (round % 3 == 0) sink = disturb(round); \
      for (int turn = 0; turn < round % 4; turn++) { EACH_24(ROTATE) } \
      EACH_24(BRANCH) \
    } \
    unsigned long long sum = 0; \
    EACH_24(SUM) \
    return sum; \
  }

#define NEXT(a, b) (a * 5u + (b >> (a & 7)) + (a < b))
PRESSURE(bytes, uint8_t) PRESSURE(halves, uint16_t) PRESSURE(words, uint32_t) PRESSURE(doubles_words, uint64_t)
#undef NEXT
#define NEXT(a, b) (a * 77 + a / (b | 1) + (b << (a & 15)) % (a | 3))
PRESSURE(dividing, uint32_t) PRESSURE(dividing_wide, uint64_t)
#ifdef __SIZEOF_INT128__
PRESSURE(quad_words, unsigned __int128)
#else
#define quad_words dividing_wide
#endif
#undef NEXT
#define NEXT(a, b) (a < b ? a / 2 + b / 4 : a - b / 2 + 100)
PRESSURE(singles, float) PRESSURE(doubles, double) PRESSURE(extended, long double)

int main(void) {
  int rounds = OPAQUE(35);
  SHOW(bytes(rounds)), SHOW(halves(rounds)), SHOW(words(rounds)), SHOW(doubles_words(rounds)), SHOW(quad_words(rounds));
  SHOW(dividing(rounds)), SHOW(dividing_wide(rounds)), SHOW(singles(rounds)), SHOW(doubles(rounds)), SHOW(extended(rounds));
}

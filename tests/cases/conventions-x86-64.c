// targets: x86_64
// `preserve_most` and `preserve_none` keep and change the registers that they say.
#include "support/case.h"

struct three { long a, b, c; };
static volatile long sink;

#define CALLEES(convention)                                                                          \
  APART __attribute__((convention)) void convention##_nothing(long a) { sink = snprintf(0, 0, "%ld", a); } \
  APART __attribute__((convention)) __int128 convention##_pair(long a) { return (__int128)(sink + a) * -a << 40; } \
  APART __attribute__((convention)) struct three convention##_three(long a) { return (struct three){a, sink, atol("4")}; } \
  APART __attribute__((convention)) long convention##_many(long a, long b, long c, long d, long e, long f, long g, long h, \
                                                           long i, long j, long k, long l, long m) { \
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j + 29 * k + 31 * l + 37 * m; \
  }                                                                                                  \
  APART long convention##_caller(void) {                                                             \
    EACH_8(MAKE, 1) EACH_8(MAKE, 2)                                                                  \
    convention##_nothing(v10);                                                                       \
    __int128 pair = convention##_pair(v11);                                                          \
    long sum = (pair >> 64) + pair + convention##_three(v12).c;                                      \
    sum += convention##_many(v10, v11, v12, v13, v14, v15, v16, v17, v20, v21, v22, v23, v24);       \
    EACH_8(MIX, 1) EACH_8(MIX, 2)                                                                    \
    return sum;                                                                                      \
  }
#define MAKE(n) long v##n = OPAQUE(n##001L);
#define MIX(n) sum = sum % 1000000007 * 31 + v##n;

CALLEES(preserve_most)
CALLEES(preserve_none)

int main(void) { SHOW(preserve_most_caller()), SHOW(preserve_none_caller()); }

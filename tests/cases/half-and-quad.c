// targets: x86_64 i686
// flags: -msse2
// `_Float16` and `__float128` cross calls as gcc has them: in registers, on the stack and unnamed.
#include "support/case.h"

typedef _Float16 half;
typedef __float128 quad;
typedef quad Quads(int, quad, char, quad, double, quad, quad, quad, quad, quad, int, quad, quad);
typedef half Halves(half, int, half, float, half, half, half, half, half, char, half, half);

#define DEFINE(side)                                                                                               \
  quad side##_quads(int i, quad a, char j, quad b, double x, quad c, quad d, quad e, quad f, quad g, int k, quad h, \
                    quad l) {                                                                                      \
    return i + a / j - b * x + c / d - e + f * g + k * h - l;                                                      \
  }                                                                                                                \
  half side##_halves(half a, int i, half b, float x, half c, half d, half e, half f, half g, char j, half h, half k) { \
    return (double)a * i + (double)b * x - c + 2. * d + 3. * e - f + 5. * g + j * (double)h - k;                   \
  }                                                                                                                \
  quad side##_unnamed(int count, ...) {                                                                            \
    va_list list;                                                                                                  \
    va_start(list, count);                                                                                         \
    quad sum = 0;                                                                                                  \
    while (count--) sum /= va_arg(list, int), sum += va_arg(list, quad);                                           \
    va_end(list);                                                                                                  \
    return sum;                                                                                                    \
  }

#define USE(side)                                                                                                  \
  {                                                                                                                \
    quad third = OPAQUE((quad)1) / 3;                                                                              \
    quad results[] = {side##_quads(1, third, 7, 2.5, .1, 4, 9, third, 11, third, 13, 1e300, 13e300),               \
                      side##_unnamed(2, 1, third, 7, (quad)2), side##_halves(1, 2, .1, 4, 5, 6, 7, 8, 9, 10, .3, 12)}; \
    SHOW(checksum(results, sizeof results));                                                                       \
  }

Quads own_quads, peer_quads;
Halves own_halves, peer_halves;
quad own_unnamed(int, ...), peer_unnamed(int, ...);
void peer_calls(void);

#ifdef PEER
// clang's `va_arg` does not align a `__float128` on 32-bit x86, though its calls do.
#ifdef __i386__
#define own_unnamed peer_unnamed
#endif
DEFINE(peer)
void peer_calls(void) USE(own)
#else
DEFINE(own)
int main(void) {
  USE(peer)
  peer_calls();
  // Every half widens exactly, and what lies between two rounds to the nearer.
  uint32_t sum = 0;
  for (uint32_t bits = 0; bits < 0x10000; bits++) {
    union { uint16_t bits; half value; } near = {bits}, next = {bits + 1};
    if ((bits & 0x7FFF) >= 0x7C00) continue;
    double middle = ((double)near.value + ((bits & 0x7FFF) == 0x7BFF ? near.value * 1.0004885197850513 : next.value)) / 2;
    half rounded[] = {middle, OPAQUE((float)middle), middle * (1 + 0x1p-50), middle * (1 - 0x1p-60L), middle * (1 + (quad)0x1p-100)};
    sum = sum * 3 + checksum(rounded, sizeof rounded) + checksum(&middle, sizeof middle);
  }
  SHOW(sum);
}
#endif

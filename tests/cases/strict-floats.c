// targets: x86_64 i686
// flags: -frounding-math -ffp-exception-behavior=strict -fno-math-errno
// Each operation rounds in the mode of its own moment, and raises its own exceptions once, even if nothing uses it.
#include "support/case.h"
#include <fenv.h>
#include <math.h>

static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

#define TRY(...)                                                \
  for (int mode = 0; mode < COUNT(modes); mode++) {             \
    fesetround(modes[mode]), feclearexcept(FE_ALL_EXCEPT);      \
    __auto_type result = __VA_ARGS__;                           \
    int raised = fetestexcept(FE_ALL_EXCEPT);                   \
    fesetround(FE_TONEAREST), feclearexcept(FE_ALL_EXCEPT);     \
    printf("%s: %La %x\n", #__VA_ARGS__, result ? (long double)result : signbit((double)result) ? -1 : 0, raised); \
  }

APART void doubles(double a, double b) {
  TRY(a + b) TRY(a * b + a) TRY(a / b) TRY((float)a) TRY(sqrt(a * a)) TRY(rint(a)) TRY(fma(a, b, a))
  TRY((a / b, 1))
}

APART void comparisons(float a, float b) {
  TRY(a == b) TRY(a != b) TRY(a < b) TRY(a >= b) TRY(isless(a, b)) TRY(isgreater(a, b) ? 1.f : 2.f) TRY(fmaxf(a, b))
}

APART void conversions(double a, uintptr_t word) {
  TRY((uintptr_t)a) TRY((uint32_t)(a / 0x1p32)) TRY((int)(a / 0x1p33)) TRY((double)word) TRY((float)word)
  TRY((double)(uint32_t)word) TRY((float)(intptr_t)word)
}

int main(void) {
  doubles(OPAQUE(0.1), OPAQUE(3.)), doubles(OPAQUE(-2.5), OPAQUE(2.5)), doubles(OPAQUE(1e300), OPAQUE(0.));
  comparisons(OPAQUE(1.f), OPAQUE(2.f)), comparisons(OPAQUE(NAN), OPAQUE(2.f));
  conversions(OPAQUE(5.), OPAQUE((uintptr_t)0)), conversions(OPAQUE(UINTPTR_MAX / 4 * 3 + 3.), OPAQUE(UINTPTR_MAX - 2));
}

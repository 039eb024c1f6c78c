// Calls that must not grow the stack, whose results cross in another form than the one that they are computed in.
// targets: x86_64 armv7a
#include "support/case.h"

// Each pair of functions exchanges two values an odd number of times.
#define EXCHANGE(name, type, ...) \
  APART type name##_odd(int n, type a, type b); \
  APART type name##_even(int n, type a, type b) { if (!n) return a; __attribute__((musttail)) return name##_odd(n - 1, b, a); } \
  APART type name##_odd(int n, type a, type b) { if (!n) return a; __attribute__((musttail)) return name##_even(n - 1, b, a); } \
  static int name(void) { \
    type wanted = {__VA_ARGS__}, found = name##_even(OPAQUE(2000001), (type){0}, wanted); \
    return !__builtin_memcmp(&found, &wanted, sizeof found); \
  }

typedef float four_floats __attribute__((vector_size(16)));
typedef short eight_shorts __attribute__((vector_size(16)));

EXCHANGE(floats, four_floats, 1.5, 2, -3, 4)
EXCHANGE(half, _Float16, 1.5)
#ifdef __x86_64__
EXCHANGE(shorts, eight_shorts, 1, 2, 3, 4, 5, 6, 7, -8)
EXCHANGE(quad, __float128, 0.1Q)
#endif

int main(void) {
  SHOW(floats());
  SHOW(half());
#ifdef __x86_64__
  SHOW(shorts());
  SHOW(quad());
#endif
}

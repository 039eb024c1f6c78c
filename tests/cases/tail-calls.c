// Calls that must not grow the stack, with arguments that trade places, and calls that only look like tail calls.
#include "support/case.h"

#define MUST __attribute__((musttail))
#define DEEP OPAQUE(2000001)

// For RISC-V, llc makes no jump of a call whose arguments or result are in memory.
#ifdef __riscv
#define MUST_IN_MEMORY
#define DEEP_IN_MEMORY OPAQUE(2001)
#else
#define MUST_IN_MEMORY MUST
#define DEEP_IN_MEMORY DEEP
#endif

APART int odd(int n);
APART int even(int n) { if (!n) return 1; MUST return odd(n - 1); }
APART int odd(int n) { if (!n) return 0; MUST return even(n - 1); }

typedef double Step(int n, int a, int b, double x, float y);
static Step *volatile step;
APART double rotate(int n, int a, int b, double x, float y) {
  if (!n) return a * 100 + b * 10 + x - y;
  MUST return step(n - 1, b, a, y, x);
}

#define TEN int n, int a, int b, int c, int d, int e, int f, int g, int h, long long wide
APART long long pong(TEN);
APART long long ping(TEN) { if (!n) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + wide; MUST_IN_MEMORY return pong(n - 1, h, a, b, c, d, e, f, g, wide + a); }
APART long long pong(TEN) { MUST_IN_MEMORY return ping(n, a, b, c, d, e, h, g, f, wide ^ g); }

struct triple { long long a, b, c; };
APART struct triple make(int n) { return (struct triple){n, OPAQUE(2), 3}; }
APART struct triple forward(int n) { MUST_IN_MEMORY return make(n + 1); }

APART long long more_arguments(int n) { return ping(n, 1, 2, 3, 4, 5, 6, 7, 8, 9); }
APART int fewer_arguments(TEN) { return even(h); }
APART int peek(volatile int *local) { volatile int other[8] = {0}; return *local + other[3]; }
APART int with_local(int n) { volatile int local = n; return peek(&local); }
APART signed char narrow(int n) { return n; }
APART unsigned char other_extension(int n) { return narrow(n); }
APART int widened(int n) { return narrow(n); }
APART long long sum(struct triple t) { return t.a + t.b * t.c; }
APART long long by_value(struct triple t, struct triple u) { return sum(u); }
APART int variadic(double x) { return printf("%g\n", x); }
APART float dropped(double x) { return rotate(1, 2, 3, x, 5); }

int main(void) {
  step = rotate;
  SHOW(even(DEEP));
  SHOW_REAL(rotate(DEEP, 1, 2, 3, 4));
  SHOW(more_arguments(DEEP_IN_MEMORY));
  SHOW(forward(OPAQUE(4)).a);
  SHOW(fewer_arguments(1, 2, 3, 4, 5, 6, 7, 8, OPAQUE(10), 0));
  SHOW(with_local(OPAQUE(5)));
  SHOW(other_extension(OPAQUE(0x1F0)) + widened(OPAQUE(0x280)));
  SHOW(by_value(make(1), make(7)));
  SHOW(variadic(OPAQUE(2.5)));
  SHOW_REAL(dropped(OPAQUE(0.1)));
}

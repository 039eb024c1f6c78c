// Structs, unions and complex numbers of each class, as arguments and results, also once the registers are used up.
#include "support/case.h"
#include <complex.h>

#define TYPES(X) \
  X(bytes3, { char a, b, c; }) X(bytes7, { char a, b, rest[5]; }) X(ints, { int a, b; }) X(longs, { long long a, b; }) \
  X(floats2, { float a, b; }) X(floats3, { float a, b, c; }) X(floats4, { float a, b, c, d; }) X(doubles, { double a, b; }) \
  X(mixed, { double a; int b; }) X(swapped, { int a; float b, c; }) X(extended, { long double a; char b; }) \
  X(large, { short a; long long rest[40], b; }) X(aligned, { _Alignas(32) int a; int b; }) X(fields, { int a : 9, b : 13; }) \
  X(packed, { char a; __attribute__((packed)) long long b; })

#define DEFINE(name, ...) \
  struct name __VA_ARGS__; \
  APART struct name swap_##name(struct name x, struct name y) { x.b = y.a, x.a += y.b; return x; } \
  APART struct name late_##name(long i, long j, long k, long l, long m, double p, double q, double r, double s, double t, \
                                double u, double v, struct name x, long n, struct name y, double w) { \
    x.a += i + j + k + l + m + n, y.b += p + q + r + s + t + u + v + w; \
    return swap_##name(y, x); \
  }
TYPES(DEFINE)

#define COMPLEX(name, type) \
  APART type complex name(type complex a, int n, type complex b) { return a * b + conj(a) / b - n; }
COMPLEX(with_floats, float) COMPLEX(with_doubles, double) COMPLEX(with_extended, long double)
APART _Complex int with_ints(_Complex int a, _Complex char b) { return a * b; }

union bits { float real; unsigned word; };
APART union bits next(union bits x) { x.word++; return x; }

int main(void) {
#define USE(name, ...) { \
    struct name x = {0}, y = {0}; \
    x.a = OPAQUE(1), x.b = 2, y.a = 3, y.b = OPAQUE(4); \
    struct name z = swap_##name(x, y); \
    z = late_##name(1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 6, 7, z, 6, x, 8); \
    printf(#name " %d %d %d %d\n", (int)x.a, (int)x.b, (int)z.a, (int)z.b); \
  }
  TYPES(USE)
#define USE_COMPLEX(name) { __auto_type z = name(OPAQUE(3) + 4 * I, 5, 1 - OPAQUE(1) * I); SHOW_REAL(__real__ z); SHOW_REAL(__imag__ z); }
  USE_COMPLEX(with_floats) USE_COMPLEX(with_doubles) USE_COMPLEX(with_extended)
  SHOW(__imag__ with_ints(OPAQUE(3) + 4i, 5 - 2i));
  SHOW_REAL(next((union bits){OPAQUE(1.0f)}).real);
  SHOW_REAL(cabsf(csqrtf(OPAQUE(-4.0f) + 0 * I)));
  SHOW(lldiv(OPAQUE(100000000007), 10).rem);
}

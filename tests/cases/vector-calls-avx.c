// Vectors of 256 bits cross calls to and from gcc's code, in `ymm` registers and on the stack.
// targets: x86_64 i686
// registers: all
// flags: -mavx2 -mfma
#include <stdio.h>

#define AVX __attribute__((noinline, target("avx2,fma")))
typedef int ints __attribute__((vector_size(32)));
typedef double doubles __attribute__((vector_size(32)));

#define MANY int n, ints a, ints b, ints c, ints d, ints e, ints f, ints g, ints h, ints i, int m, ints j
#define WEIGH a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j + n - m

AVX ints peer_weigh(MANY), own_weigh(MANY), peer_call(ints (*callee)(MANY), ints a);
AVX doubles peer_scale(doubles a, double by, doubles b);

#ifdef PEER
AVX ints peer_weigh(MANY) { return WEIGH; }
AVX ints peer_call(ints (*callee)(MANY), ints a) { return a ^ callee(1, a, -a, a + 1, a * a, ~a, a, a << 2, a - 9, a + a, 2, a * 7); }
AVX doubles peer_scale(doubles a, double by, doubles b) { return a * by - b; }
#else
volatile int seed = 3;

AVX ints own_weigh(MANY) { return WEIGH; }
AVX ints only_first(MANY) { return a; }
AVX doubles jumps(doubles a, double by, doubles b) { return peer_scale(b * b + a, by, a); }
AVX ints deep(MANY) {
    if (!n) return WEIGH;
    __attribute__((musttail)) return deep(n - 1, j, a, b, c, d, e, f, g, h + 1, m, i);
}

AVX static void show(ints a) {
    for (int n = 0; n < 8; n++) printf("%d%c", a[n], " \n"[n == 7]);
}

AVX int main(void) {
    ints a = (ints){1, 2, 3, 4, 5, 6, 7, 8} * seed;
    show(peer_weigh(4, a, a + 1, a * a, (ints){9, 8, 7, 6, 5, 4, 3, 2}, -a, ~a, (ints){0}, a << a / 3, a - 5, 6, a * 9));
    show(peer_call(own_weigh, a));
    show(peer_call(only_first, a));
    show(deep(1000000 * seed, a, a + 1, a * a, -a, ~a, a, a * 3, a - 5, a << 2, 6, a * 9));
    doubles x = jumps((doubles){1, 2, 3, seed}, 0.5, (doubles){5, seed, 7, 8});
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
}
#endif

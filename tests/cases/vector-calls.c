// Vectors as arguments and results, named and unnamed, with the types and `va_arg` that clang gives them.
#include <stdarg.h>
#include <stdio.h>

#define SHAPES(X) \
    X(char, 4) X(char, 8) X(short, 8) X(float, 8) X(char, 16) X(short, 16) X(int, 16) X(float, 16) X(double, 16) \
    X(int, 32) X(double, 32) X(short, 64)

#define DEFINE(lane, size) \
    typedef lane lane##size __attribute__((vector_size(size))); \
    __attribute__((noinline)) lane##size named_##lane##size(int n, lane##size a, double x, lane##size b, lane##size c) { \
        return a * b - c + (lane)(n + x); \
    } \
    __attribute__((noinline)) lane##size unnamed_##lane##size(int count, ...) { \
        va_list list; \
        va_start(list, count); \
        lane##size sum = {0}; \
        while (count--) { \
            sum += sum + va_arg(list, lane##size); \
            sum -= (lane)va_arg(list, int); \
        } \
        va_end(list); \
        return sum; \
    }
SHAPES(DEFINE)

// Where clang's `va_arg` looks for a vector in another place than `llc` puts it, none is passed.
#if defined __i386__
#define UNNAMED(lane, size) (size == 16 ? 10 : 0)
#elif defined __arm__ && !defined __ARM_NEON
#define UNNAMED(lane, size) (size == 4 || sizeof(lane) >= 4 ? 10 : 0)
#else
#define UNNAMED(lane, size) 10
#endif

#define RUN(lane, size) { \
        lane##size a, b; \
        for (unsigned n = 0; n < size / sizeof(lane); n++) a[n] = seed + n, b[n] = seed - 2 * (int)n % 7; \
        lane##size c = named_##lane##size(1, a, 2.0, b, a); \
        lane##size d = unnamed_##lane##size(UNNAMED(lane, size), a, 1, b, 2, c, 3, a, 4, b, 5, c, 6, \
                                            a, 7, b, 8, c, 9, a, 10); \
        printf(#lane #size ":"); \
        for (unsigned n = 0; n < size / sizeof(lane); n++) printf(" %d/%d", (int)c[n], (int)d[n]); \
        printf("\n"); \
    }

volatile int seed = 3;

int main(void) {
    SHAPES(RUN)
    return 0;
}

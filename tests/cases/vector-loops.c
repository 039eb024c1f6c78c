// Loops that clang vectorises, and more live vectors than there are registers, across calls too.
// flags: -fvectorize -fslp-vectorize
#include <stdint.h>
#include <stdio.h>

enum { N = 203 };
uint8_t bytes[N];
int16_t shorts[N];
int32_t words[N];
int64_t longs[N];
float floats[N];
double doubles[N];
int32_t *pointers[N];

#define LOOP(name, type, statement) \
    __attribute__((noinline)) uint64_t name(int count) { \
        type total = 0; \
        for (int n = 0; n < count; n++) statement; \
        return (int64_t)total; \
    }

LOOP(sum_bytes, uint32_t, total += bytes[n])
LOOP(count_high, uint64_t, total += bytes[n] > 100)
LOOP(greatest, int16_t, total = shorts[n] > total ? shorts[n] : total)
LOOP(dot, uint32_t, total += shorts[n] * (int8_t)bytes[n])
LOOP(any_equal, _Bool, total |= words[n] == 77)
LOOP(mix, uint64_t, total ^= (uint64_t)longs[n] * 0x9E3779B97F4A7C15u >> 7)
LOOP(clamp, int, bytes[n] = words[n] < 0 ? 0 : words[n] > 255 ? 255 : words[n])
LOOP(widen, int, longs[n] += shorts[n])
LOOP(reverse, int, shorts[n] = bytes[count - 1 - n] << 3)
LOOP(rotate, int, words[n] = (uint32_t)words[n] << 9 | (uint32_t)words[n] >> 23)
LOOP(convert, int, floats[n] = shorts[n] * 0.5f + bytes[n])
LOOP(narrow, int, words[n] += doubles[n] = floats[n] > 300 ? floats[n] : -1.5)
LOOP(point, int, pointers[n] = &words[bytes[n] & 127])
LOOP(swap, int, words[n] = __builtin_bswap32(words[n]))

typedef uint32_t quad __attribute__((vector_size(16)));
__attribute__((noinline)) quad stir(quad a, float x, double y) { return a * 3 + (uint32_t)(x + y); }

__attribute__((noinline)) uint64_t crowded(int rounds) {
    quad v[20];
    float x = floats[1];
    double y = doubles[2] + 2;
#pragma clang loop unroll(full)
    for (int n = 0; n < 20; n++) __builtin_memcpy(&v[n], &words[4 * n], 16);
    while (rounds--) {
#pragma clang loop unroll(full)
        for (int n = 0; n < 20; n++) v[n] += v[(n + 7) % 20] ^ __builtin_shufflevector(v[(n + 1) % 20], v[n], 1, 2, 7, 4);
        if (rounds % 3 == 0) x += 1, y += x, v[5] = stir(v[9], x, y);
    }
    quad all = {0};
#pragma clang loop unroll(full)
    for (int n = 0; n < 20; n++) all = all * 31 + v[n];
    return (uint64_t)(all[0] ^ all[3]) << 32 | (all[1] + all[2]);
}

int main(void) {
    uint64_t (*volatile steps[])(int) = {sum_bytes, count_high, greatest, dot,     any_equal, mix,   clamp, widen,
                                         reverse,   rotate,     convert,  narrow, point,     swap,  crowded};
    uint32_t state = 1;
    for (unsigned step = 0; step < sizeof steps / sizeof *steps; step++) {
        for (int n = 0; n < N; n++) {
            state = state * 1664525 + 1013904223;
            bytes[n] = state >> 24, shorts[n] = state >> 9, words[n] = (int32_t)state >> 22, longs[n] = (int64_t)state << 20;
        }
        uint64_t hash = steps[step](N);
        for (int n = 0; n < N; n++) {
            hash = hash * 31 + bytes[n] + shorts[n] + words[n] + longs[n] + (int64_t)floats[n] + (int64_t)doubles[n];
            hash += pointers[n] ? pointers[n] - words : 0;
        }
        printf("%u %llx\n", step, (unsigned long long)hash);
    }
    return 0;
}

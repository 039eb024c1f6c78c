// Holds each intrinsic of AVX-512 to that of 128 bits on every quarter, or to its definition. Prints those that differ.
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef union { __m512i v512; __m256i v256[2]; __m128i v128[4]; unsigned words[16]; short shorts[32]; unsigned char bytes[64]; } vector;
vector a, b, c, counts, found, expected;
volatile int count;

#define COMPARE(name, bytes) if (memcmp(&found, &expected, bytes)) puts(name);
#define QUARTERS(name, wide, narrow) \
    found.v512 = _mm512_##name wide; \
    for (int n = 0; n < 4; n++) expected.v128[n] = _mm_##narrow; \
    COMPARE(#name, 64)
#define BINARY(name) QUARTERS(name, (a.v512, b.v512), name(a.v128[n], b.v128[n]))
#define ROUND(name) QUARTERS(name##_epi128, (a.v512, b.v512), name##_si128(a.v128[n], b.v128[n]))
#define EACH_SHIFT(name) QUARTERS(name, (a.v512, counts.v512), name(a.v128[n], counts.v128[n]))
#define SHIFT(how, size) \
    QUARTERS(how##i_epi##size, (a.v512, count), how##i_epi##size(a.v128[n], count)) \
    QUARTERS(how##_epi##size, (a.v512, _mm_cvtsi32_si128(count)), how##i_epi##size(a.v128[n], count))
#define ALL_WIDTHS(name, word, ...) \
    for (int n = 0; n < 16; n++) expected.words[n] = word; \
    found.v512 = _mm512_##name(a.v512, b.v512, c.v512, ##__VA_ARGS__); \
    COMPARE(#name " " #__VA_ARGS__, 64) \
    found.v256[0] = _mm256_##name(a.v256[0], b.v256[0], c.v256[0], ##__VA_ARGS__); \
    COMPARE(#name " " #__VA_ARGS__ " of 256", 32) \
    found.v128[0] = _mm_##name(a.v128[0], b.v128[0], c.v128[0], ##__VA_ARGS__); \
    COMPARE(#name " " #__VA_ARGS__ " of 128", 16)
#define LOGIC(table) ALL_WIDTHS(ternarylogic_epi32, logic(n, table), table) ALL_WIDTHS(ternarylogic_epi64, logic(n, table), table)

unsigned logic(int n, int table) {
    unsigned word = 0;
    for (int bit = 0; bit < 32; bit++)
        word |= (table >> ((a.words[n] >> bit & 1) * 4 + (b.words[n] >> bit & 1) * 2 + (c.words[n] >> bit & 1)) & 1u) << bit;
    return word;
}

unsigned byte_products(int n) {
    unsigned sum = a.words[n];
    for (int at = 4 * n; at < 4 * n + 4; at++) sum += b.bytes[at] * (signed char)c.bytes[at];
    return sum;
}

int main(void) {
    for (int round = 0; round < 70; round++) {
        for (int n = 0; n < 64; n++) a.bytes[n] = rand(), b.bytes[n] = rand(), c.bytes[n] = rand();
        for (int n = 0; n < 16; n++) counts.words[n] = n & round & 1 ? 0 : rand() % 40;
        count = round;
        BINARY(packs_epi16) BINARY(packs_epi32) BINARY(packus_epi16) BINARY(packus_epi32) BINARY(avg_epu8) BINARY(avg_epu16)
        BINARY(madd_epi16) BINARY(maddubs_epi16) BINARY(mulhi_epi16) BINARY(mulhi_epu16) BINARY(mulhrs_epi16)
        BINARY(sad_epu8) BINARY(shuffle_epi8)
        ROUND(aesenc) ROUND(aesenclast) ROUND(aesdec) ROUND(aesdeclast)
        QUARTERS(clmulepi64_epi128, (a.v512, b.v512, 0x01), clmulepi64_si128(a.v128[n], b.v128[n], 0x01))
        SHIFT(sll, 16) SHIFT(sll, 32) SHIFT(sll, 64) SHIFT(srl, 16) SHIFT(srl, 32) SHIFT(srl, 64) SHIFT(sra, 16) SHIFT(sra, 32)
        EACH_SHIFT(sllv_epi32) EACH_SHIFT(sllv_epi64) EACH_SHIFT(srlv_epi32) EACH_SHIFT(srlv_epi64) EACH_SHIFT(srav_epi32)
        LOGIC(0x96) LOGIC(0xE8) LOGIC(0xCA) LOGIC(0x1B) LOGIC(0x65) LOGIC(0x3D)
        ALL_WIDTHS(dpbusd_epi32, byte_products(n))
        ALL_WIDTHS(dpwssd_epi32, a.words[n] + b.shorts[2 * n] * c.shorts[2 * n] + b.shorts[2 * n + 1] * c.shorts[2 * n + 1])
    }
    puts("done");
}

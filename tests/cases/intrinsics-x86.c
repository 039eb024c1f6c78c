// The intrinsics of x86 as the headers spell them, in functions that each have features of their own.
// targets: x86_64 i686
// registers: all
// flags: -msse2
#include <immintrin.h>
#include <stdio.h>
#include <string.h>

char text[64] = "a needle in a haystack, and another needle at its very end.";

static void show(const char *name, const void *at, int size) {
    printf("%s ", name);
    for (int n = 0; n < size; n++) printf("%02x", ((const unsigned char *)at)[n]);
    printf("\n");
}
#define SHOW(value) { __typeof__(value) shown = (value); show(#value, &shown, sizeof shown); }

__attribute__((noinline)) void sse2(void) {
    __m128i a = _mm_loadu_si128((__m128i *)text), b = _mm_loadu_si128((__m128i *)(text + 17));
    __m128 x = _mm_cvtepi32_ps(a), y = _mm_set_ps(text[1], -2.5f, text[3], 4);
    SHOW(_mm_movemask_epi8(_mm_cmpeq_epi8(a, _mm_set1_epi8('e'))))
    SHOW(_mm_packus_epi16(_mm_srai_epi16(a, 6), _mm_mulhi_epi16(a, b)))
    SHOW(_mm_mul_epu32(_mm_slli_si128(a, 3), _mm_srli_si128(b, 5)))
    SHOW(_mm_sad_epu8(_mm_avg_epu8(a, b), _mm_unpackhi_epi16(a, b)))
    SHOW(_mm_insert_epi16(_mm_cvtsi32_si128(text[5]), _mm_extract_epi16(b, 3), 6))
    SHOW(_mm_shuffle_ps(_mm_min_ps(x, y), _mm_add_ss(x, y), 0x9C))
    SHOW(_mm_and_ps(_mm_cmpnlt_ps(x, y), _mm_sqrt_ss(x)))
    SHOW(_mm_cvtpd_epi32(_mm_cvtps_pd(y)))
    SHOW(_mm_comilt_ss(y, x) + 2 * _mm_cvtss_si32(y))
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    SHOW(_MM_GET_ROUNDING_MODE())
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
    _mm_stream_si128(&a, b), _mm_sfence(), _mm_pause();
    SHOW(a)
    unsigned sum;
    SHOW(_addcarry_u32(1, -text[0], text[0], &sum) + sum)
}

__attribute__((noinline, target("sse4.2,aes,pclmul"))) void sse42(void) {
    __m128i a = _mm_loadu_si128((__m128i *)text), b = _mm_lddqu_si128((__m128i *)(text + 32));
    SHOW(_mm_cmpestri(_mm_srli_si128(a, 2), 6, b, 16, _SIDD_CMP_EQUAL_ORDERED))
    SHOW(_mm_cmpistrm(a, b, _SIDD_CMP_EQUAL_ANY | _SIDD_UNIT_MASK))
    SHOW(_mm_crc32_u32(_mm_crc32_u8(-1, text[2]), text[9]))
    SHOW(_mm_alignr_epi8(_mm_shuffle_epi8(a, b), _mm_cvtepi8_epi32(b), 5))
    SHOW(_mm_blendv_epi8(_mm_mul_epi32(a, b), _mm_blend_epi16(a, b, 0x5C), _mm_slli_epi32(a, 2)))
    SHOW(_mm_aesenc_si128(_mm_clmulepi64_si128(a, b, 0x10), b))
    SHOW(_mm_testz_si128(a, b))
}

__attribute__((noinline, target("avx2,bmi,bmi2"))) void avx2(void) {
    __m256i a = _mm256_loadu_si256((__m256i *)text), b = _mm256_loadu_si256((__m256i *)(text + 31));
    unsigned found = _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, _mm256_set1_epi8('a')));
    SHOW(_pext_u32(found, 0xF0F0F0F0) + _pdep_u32(_blsr_u32(found), 0x33333333) + _bzhi_u32(found, text[1] - 20))
    SHOW(_mm256_shuffle_epi8(_mm256_permute2x128_si256(a, b, 0x21), b))
    SHOW(_mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_srli_epi16(_mm256_alignr_epi8(a, b, 15), 4)))
    SHOW(_mm256_testz_si256(a, _mm256_andnot_si256(a, b)))
}

// Unoptimised, this keeps the C convention.
__attribute__((noinline, target("avx2,fma"))) static __m256 fused(int count, __m256 a, __m256 b, __m256 c) {
    return count ? fused(count - 1, b, _mm256_fmsub_ps(a, b, c), a) : _mm256_fnmadd_ps(a, b, c);
}

__attribute__((noinline, target("avx2,fma,f16c"))) void across_halves(void) {
    __m256i bytes = _mm256_cvtepu8_epi32(_mm_loadu_si128((__m128i *)text)), odd = _mm256_slli_epi32(bytes, 31);
    __m256 x = _mm256_div_ps(_mm256_cvtepi32_ps(bytes), _mm256_set1_ps(77)), y = _mm256_permutevar8x32_ps(x, bytes);
    SHOW(fused(text[1] / 16, x, y, _mm256_sqrt_ps(x)))
    SHOW(_mm256_cvtph_ps(_mm256_cvtps_ph(y, _MM_FROUND_TO_ZERO)))
    SHOW(_mm256_srlv_epi32(odd, _mm256_srli_epi32(bytes, 2)))
    // The lanes that are switched off lie far outside the text.
    __m256i places = _mm256_andnot_si256(_mm256_srli_epi32(odd, 1), _mm256_set1_epi32(1 << 30));
    SHOW(_mm256_mask_i32gather_epi32(bytes, (int *)text, _mm256_or_si256(places, _mm256_srli_epi32(bytes, 3)), odd, 2))
    double sum = text[0];
    __asm__("vfmadd213sd %2, %1, %0" : "+x"(sum) : "x"(0.1), "x"(-9.7));
    SHOW(sum)
}

int main(void) {
    sse2();
    sse42();
    avx2();
    across_halves();
    return 0;
}

// The intrinsics of NEON as <arm_neon.h> spells them.
// targets: armv7a
// registers: all
// flags: -mfpu=neon
#include <arm_neon.h>
#include <stdio.h>

uint8_t text[64] = "a needle in a haystack, and another needle at its very end.";

static void show(const char *name, const void *at, int size) {
    printf("%s ", name);
    for (int n = 0; n < size; n++) printf("%02x", ((const unsigned char *)at)[n]);
    printf("\n");
}
#define SHOW(value) { __typeof__(value) shown = (value); show(#value, &shown, sizeof shown); }

int main(void) {
    uint8x16_t a = vld1q_u8(text), b = vld1q_u8(text + 17);
    uint8x8_t low = vget_low_u8(a), high = vget_high_u8(b);
    uint16x8_t wide = vmlal_u8(vmull_u8(low, high), high, vdup_n_u8(3));
    uint32x4_t words = vpaddlq_u16(wide);
    float32x4_t x = vcvtq_f32_u32(words);
    SHOW(vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(vceqq_u8(a, vdupq_n_u8('e'))), 4)), 0))
    SHOW(vbslq_u8(vcltq_u8(a, b), vabdq_u8(a, b), vqaddq_u8(vextq_u8(a, b, 3), vrhaddq_u8(a, b))))
    SHOW(vcombine_u8(vqmovn_u16(wide), vqrshrun_n_s16(vreinterpretq_s16_u16(wide), 7)))
    SHOW(vsriq_n_u32(vshlq_n_u32(words, 25), words, 7))
    SHOW(vpmax_u8(vtbl1_u8(low, vshr_n_u8(high, 4)), vcnt_u8(vrev32_u8(high))))
    SHOW(vzipq_u16(wide, vaddw_u8(wide, low)))
    SHOW(vtrn_u8(low, high))
    SHOW(vuzpq_u8(a, b))
    SHOW(vmaxq_f32(vmlaq_n_f32(x, x, 0.25f), vrecpeq_f32(vsetq_lane_f32(1e-6f, x, 2))))
    SHOW(vpadalq_u32(vmovl_u32(vget_high_u32(words)), words))
    uint8x16x3_t planes = vld3q_u8(text + 1);
    SHOW(planes)
    vst4_u8(text, ((uint8x8x4_t){low, high, vget_high_u8(planes.val[2]), vmvn_u8(low)}));
    vst1_lane_u8(text + 40, high, 5);
    show("text", text, sizeof text);
    return 0;
}

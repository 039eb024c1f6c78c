// Integers that are read and written byte by byte, and near misses that must stay single bytes.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noinline))
typedef uint8_t u8;
typedef uint64_t u64;

static uint32_t big(const u8 *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
KEPT u64 big16(u8 *p) { return p[0] << 8 | p[1]; }
KEPT u64 big32(u8 *p) { return big(p + 1); }
KEPT u64 big64(u8 *p) { return (u64)big(p) << 32 | big(p + 4); }
KEPT u64 halves_exchanged(u8 *p) { return (u64)big(p + 4) << 32 | big(p); }
KEPT u64 shuffled(u8 *p) { return (uint32_t)p[1] << 24 | p[0] << 16 | p[3] << 8 | p[2]; }
KEPT u64 gapped(u8 *p) { return (uint32_t)p[0] << 24 | p[2] << 16 | p[4] << 8 | p[6]; }
KEPT u64 overlapping(u8 *p) { return p[0] << 8 | p[1] << 8 | p[2]; }
KEPT u64 cut_short(u8 *p) { return (uint16_t)(big(p) << 8) | p[4]; }
KEPT u64 indexed(u8 *p) { return p[p[9] % 8] << 8 | p[p[9] % 8 + 1]; }
KEPT u64 two_indices(u8 *p) { return p[p[9] % 8] << 8 | p[p[8] % 8 + 1]; }
KEPT u64 overwritten(u8 *p) {
  unsigned high = p[0], low = p[1];
  p[p[9] % 2] ^= 0x55;
  return high << 8 | low;
}

KEPT void put_little(u8 *p, u8 *q, u64 x) { p[0] = x, p[1] = x >> 8, p[2] = x >> 16, p[3] = x >> 24; }
KEPT void put_big16(u8 *p, u8 *q, u64 x) { uint16_t y = x * 3; p[0] = y >> 8, p[1] = y; }
KEPT void put_big32(u8 *p, u8 *q, u64 x) { uint32_t y = x * 3; p[3] = y, p[2] = y >> 8, p[1] = y >> 16, p[0] = y >> 24; }
KEPT void put_big64(u8 *p, u8 *q, u64 x) { for (int i = 0; i < 8; i++) p[i] = x >> (56 - 8 * i); }
KEPT void put_watched(u8 *p, u8 *q, u64 x) { uint16_t y = x * 3; p[0] = y >> 8; u8 seen = *q; p[1] = y, p[9] = seen; }
KEPT void put_disturbed(u8 *p, u8 *q, u64 x) { uint16_t y = x * 3; p[0] = y >> 8, *q = 7, p[1] = y; }
KEPT void put_apart(u8 *p, u8 *q, u64 x) { uint16_t y = x * 3; p[0] = y >> 8, p[2] = y; }

#define SIZES(X) X(1) X(2) X(3) X(4) X(5) X(7) X(8) X(11) X(16) X(20) X(32) X(33)
#define DEFINE(n) \
  KEPT int equal##n(u8 *a, u8 *b) { return !memcmp(a, b, n); } \
  KEPT int order##n(u8 *a, u8 *b) { return memcmp(a, b, n); }
SIZES(DEFINE)

int main(void) {
  u64 (*reads[])(u8 *) = {big16, big32, big64, halves_exchanged, shuffled, gapped, overlapping, cut_short, indexed, two_indices, overwritten};
  void (*writes[])(u8 *, u8 *, u64) = {put_little, put_big16, put_big32, put_big64, put_watched, put_disturbed, put_apart};
  u8 data[48], other[48];
  for (int i = 0; i < 48; i++) data[i] = 0x81 + 37 * i;
  for (int start = 0; start < 3; start++) {
    for (int i = 0; i < sizeof reads / sizeof *reads; i++) printf("%llx ", (unsigned long long)reads[i](data + start));
    for (int i = 0; i < sizeof writes / sizeof *writes; i++) {
      memset(other, 0xEE, 16);
      writes[i](other + start, other + start, 0x0123456789ABCDEF);
      for (int at = 0; at < 12; at++) printf("%02x%s", other[at], at == 11 ? "\n" : "");
    }
  }
  for (int changed = 0; changed < 35; changed++) {
    memcpy(other + 1, data, 40);
    other[1 + changed] ^= 0x80, other[2 + changed] ^= 0xFF;
#define PRINT(n) printf("%d%d%d ", equal##n(data, other + 1), order##n(data, other + 1) < 0, order##n(data, other + 1) > 0);
    SIZES(PRINT)
    puts("");
  }
}

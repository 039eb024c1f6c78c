// Copies, moves and fills of each small size, aligned or not, that touch no byte beside their own.
#include "support/case.h"

#define SIZES(X) X(0) X(1) X(2) X(3) X(4) X(5) X(7) X(8) X(9) X(12) X(15) X(16) X(17) X(24) X(31) X(32) X(33) X(63) X(64) X(65) X(127) X(128) X(200)
static _Alignas(16) unsigned char area[512];

APART void report(int size) {
  printf("%d: %x\n", size, checksum(area, sizeof area));
  for (int index = 0; index < COUNT(area); index++) area[index] = index * 7 + 1;
}

#define DEFINE(n) \
  APART void size##n(unsigned char *low, unsigned char *high, int byte) { \
    memcpy(low, high, n), report(n); \
    memcpy(area + 16, area + 256, n), report(n); \
    memmove(low + 1, low, n), report(n); \
    memmove(low, low + 5, n), report(n); \
    memset(low, 0, n), memset(high, 0xA5, n), report(n); \
    memset(low, byte, n), report(n); \
    __builtin_memcpy_inline(low, high, n), __builtin_memset_inline(high, byte, n), report(n); \
    memcpy(low, "a constant source that is long enough for the small sizes, at least", n % 64), report(n); \
    SHOW(!memcmp(low, low + 256, n)); \
  }
SIZES(DEFINE)

int main(void) {
#define CALL(n) size##n(OPAQUE(area + 3), OPAQUE(area + 301), OPAQUE(0x1C3));
  SIZES(CALL)
  memmove(area + 1, area, OPAQUE(100)), memset(area + 200, OPAQUE(-2), OPAQUE(50)), memcpy(area + 300, area, OPAQUE(77)), report(-1);
}

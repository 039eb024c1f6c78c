// Switches that become tables, bit tests and trees, at the ends of each type's range.
#include "support/case.h"

static volatile unsigned trace;
#define ARM(n) trace = trace * 33 + n; break;
#define SWITCHES(name, type) \
  APART void name(type x) { \
    switch (x) { case 0: ARM(1) case 1: ARM(2) case 2: trace++; case 3: ARM(3) case 5: ARM(4) case 6: ARM(5) default: ARM(6) } \
    switch (x) { case (type)-3: ARM(1) case (type)-2: ARM(2) case (type)-1: ARM(3) case 0: ARM(4) case 1: ARM(5) } \
    switch (x) { case 9: case 10: case 13: case 32: case 40: case 63: case 72: ARM(1) case 11: case 41: case 64: ARM(2) } \
    switch (x) { case 48 ... 57: ARM(1) case 65 ... 90: ARM(2) case 97 ... 122: ARM(3) case 127: ARM(4) case (type)128: ARM(5) } \
    type top = (type)1 << (sizeof(type) * 8 - 2); \
    switch ((type)(x ^ top)) { case 7: ARM(1) case 8: ARM(2) case 9: ARM(3) case 10: ARM(4) case 100: ARM(5) } \
    switch (x & 3) { case 0: ARM(7) case 1: trace ^= 5; break; case 2: trace *= 3; break; case 3: trace--; break; default: __builtin_unreachable(); } \
  }
SWITCHES(signed8, int8_t) SWITCHES(unsigned8, uint8_t) SWITCHES(signed16, int16_t) SWITCHES(signed32, int32_t)
SWITCHES(unsigned32, uint32_t) SWITCHES(signed64, int64_t)
#ifdef __SIZEOF_INT128__
SWITCHES(signed128, __int128)
#else
#define signed128 signed64
#endif

APART void sparse(int64_t x) {
  switch (x) {
  case INT64_MIN: ARM(1) case INT64_MIN + 1: ARM(2) case INT32_MIN: ARM(3) case -100: ARM(4) case 256: ARM(5)
  case INT32_MAX: ARM(6) case 1LL << 31: ARM(7) case 1LL << 32: ARM(8) case (1LL << 32) + 1: ARM(9) case (1LL << 32) + 2: ARM(10)
  case (1LL << 32) + 3: ARM(11) case (1LL << 32) + 5: ARM(12) case INT64_MAX: ARM(13)
  }
}

APART const char *lookup(unsigned x) {
  switch (x) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 4: return "four"; default: return "many"; }
}

int main(void) {
  static const int bits[] = {6, 8, 14, 15, 16, 30, 31, 32, 62, 63, 64};
  for (int index = 0; index < COUNT(bits); index++) {
    for (int offset = -130; offset <= 130; offset++) {
      uint64_t x = (2ULL << (bits[index] - 1)) + offset;
      signed8(x), unsigned8(x), signed16(x), signed32(x), unsigned32(x), signed64(x), signed128(x), sparse(x), sparse(-x);
    }
    SHOW(trace);
    puts(lookup(index));
  }
}

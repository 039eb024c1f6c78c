// Loads, stores and updates of each width through scaled, negative, far, unaligned and stepping addresses.
#include "support/case.h"

#define TYPES(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(float) X(double)
#define OFFSETS(X) X(-4097) X(-4096) X(-256) X(-255) X(-129) X(-128) X(-1) X(31) X(32) X(127) X(128) X(255) X(256) X(1023) X(1024) X(4095) X(4096)
#define AT(n) sum += middle[n], middle[n] = sum & 63, middle[index + n] += 1;
#define DEFINE(type) \
  type table_##type[10000]; \
  APART long long use_##type(type *middle, int index, unsigned char small, short negative) { \
    long long sum = 0; \
    OFFSETS(AT) \
    sum += middle[index * 3] + middle[-index] + middle[small] + middle[negative] + middle[index * 4 + 1] + table_##type[index + 7]; \
    sum += ((type(*)[9])middle)[index][small & 7] + ((type(*)[8])table_##type)[small][index]; \
    for (type *up = middle, *down = middle + 99; up < down;) *up++ += 2, sum += *--down; \
    struct __attribute__((packed, may_alias)) { char pad; type value; } *packed = (void *)__builtin_alloca(64); \
    OPAQUE(packed)[index & 3].value = sum & 31; \
    return sum + packed[index & 3].value + *(type *)((char *)OPAQUE((uintptr_t)middle - 0x7FFFFFF8) + 0x7FFFFFF8); \
  }
TYPES(DEFINE)

struct fields { unsigned a : 1, b : 7; int c : 13; long long d : 40; unsigned e : 3; } fields;
APART void update(struct fields *f, int n) { f->a ^= 1, f->b += n, f->c = -n, f->d = f->d * 1000 - f->c, f->e |= n; }

int main(void) {
#define USE(type) \
  for (int index = 0; index < 10000; index++) table_##type[index] = index % 201 - 100 * ((type)-1 < 0); \
  SHOW(use_##type(OPAQUE(table_##type + 5000), OPAQUE(5), OPAQUE(200), OPAQUE(-300))), SHOW(checksum(table_##type, sizeof table_##type));
  TYPES(USE)
  for (int n = 100; n < 104; n++) update(&fields, n), SHOW(fields.a + fields.b + fields.c + fields.d + fields.e);
}

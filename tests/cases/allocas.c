// Dynamic and over-aligned stack objects, alone and together, in loops, around calls with stack arguments.
#include "support/case.h"

APART void fill(void *place, size_t size, size_t alignment) {
  REQUIRE(OPAQUE((uintptr_t)place) % alignment == 0);
  for (size_t index = 0; index < size; index++) ((char *)place)[index] = index + size;
}

APART int many(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  _Alignas(16) char aligned[16];
  fill(aligned, 16, 16);
  return a + b + c + d + e + f + g * 10 + h * 100 + i * 1000;
}

// Without its space given back, this would overflow the stack.
APART unsigned in_loop(int size) {
  unsigned sum = 0;
  for (int round = 0; round < 4000; round++) {
    char outer[size + round % 5];
    fill(outer, 9, 1);
    if (round % 3) continue;
    double inner[round % 7 + 1];
    fill(inner, sizeof inner, 8);
    sum += many(1, 2, 3, 4, 5, 6, outer[8], round, 9) + checksum(inner, sizeof inner);
  }
  return sum;
}

APART unsigned chained(int count) {
  struct link { struct link *next; int value; } *list = 0;
  while (count--) {
    struct link *link = __builtin_alloca(sizeof *link);
    *link = (struct link){list, many(1, 2, 3, 4, 5, 6, 7, count, 9)};
    list = link;
  }
  unsigned sum = 0;
  for (; list; list = list->next) sum = sum * 3 + list->value;
  return sum;
}

APART unsigned aligned(int depth, int b, int c, int d, int e, int f, int g, int size) {
  _Alignas(4096) char page[10];
  _Alignas(32) char small[33];
  char *dynamic = __builtin_alloca_with_align(size, 128 * 8), *empty = __builtin_alloca(OPAQUE(0));
  fill(page, 10, 4096), fill(small, 33, 32), fill(dynamic, size, 128), fill(empty, 0, 1);
  unsigned deeper = depth ? aligned(depth - 1, c, d, e, f, g, b, size + 13) : 0;
  return deeper + checksum(page, 10) + checksum(small, 33) + checksum(dynamic, size) + g;
}

// Objects may share space only while their lifetimes are apart.
APART unsigned scopes(int rounds) {
  unsigned sum = 0;
  char whole[40];
  fill(whole, 40, 1);
  while (rounds--) {
    char outer[50];
    fill(outer, 50, 1);
    if (rounds & 1) { _Alignas(64) char a[100]; fill(a, 100, 64); sum += checksum(a, 100); }
    else { short b[300]; fill(b, 600, 2); { char c[7]; fill(c, 7, 1); sum += c[6]; } sum += checksum(b, 600); }
    sum += checksum(outer, 50);
  }
  return sum + checksum(whole, 40);
}

APART int leaf(int index) {
  volatile int small[20], large[3000];
  small[index] = 3, large[index * 150] = 4;
  return small[index] + large[index * 150];
}

int main(void) {
  SHOW(in_loop(OPAQUE(50000)));
  SHOW(chained(OPAQUE(20)));
  SHOW(aligned(OPAQUE(3), 2, 3, 4, 5, 6, 7, 5));
  SHOW(scopes(OPAQUE(5)));
  SHOW(leaf(OPAQUE(19)));
}

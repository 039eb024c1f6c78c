// targets: x86_64 i686
// flags: -fstack-clash-protection
// Probed frames keep their arguments, and unwinders pass through them.
#include "support/case.h"
#include <execinfo.h>

APART int depth(char *memory, int size) {
  void *frames[20];
  memset(memory, 1, size);
  return backtrace(frames, COUNT(frames));
}

#define FRAME(name, size, alignment)                                               \
  APART int name(int a, int b, int c, int d, double e) {                           \
    _Alignas(alignment) char memory[size];                                         \
    REQUIRE(OPAQUE((uintptr_t)memory) % alignment == 0);                           \
    return depth(memory, size) * 10000 + a + 3 * b + 5 * c + 7 * d + e;            \
  }

FRAME(half_page, 2100, 1)
FRAME(page, 4096, 1)
FRAME(pages, 20000, 16)
FRAME(looped, 300000, 4)
FRAME(aligned, 100, 8192)
FRAME(aligned_and_looped, 70000, 256)

APART int dynamic(int size) {
  int total = 0;
  for (int n = 0; n < 3; n++) {
    char memory[size * n + 1];
    total += depth(memory, sizeof memory);
  }
  return total;
}

int main(void) {
#define CALL(name) SHOW(name(OPAQUE(1), OPAQUE(2), OPAQUE(3), OPAQUE(4), OPAQUE(5.0)))
  CALL(half_page), CALL(page), CALL(pages), CALL(looped), CALL(aligned), CALL(aligned_and_looped);
  SHOW(dynamic(OPAQUE(10))), SHOW(dynamic(OPAQUE(4096))), SHOW(dynamic(OPAQUE(70001)));
}

// targets: x86_64 i686 armv7a
// After `__builtin_unwind_init`, a scan of the stack finds what callers keep in registers, as garbage collectors expect.
#include "support/case.h"

#define SECRET(n) (OPAQUE((uintptr_t)0x5EC00000) + n * 16)

APART static int count_secrets(const volatile uintptr_t *top) {
  volatile uintptr_t bottom = 0;
  int found = 0;
  for (const volatile uintptr_t *word = OPAQUE(&bottom); word < top; word++)
    for (int n = 1; n <= 3; n++) found |= (*word - n * 16 == 0x5EC00000) << n;
  return found;
}

APART static int collect(const volatile uintptr_t *top) {
  __builtin_unwind_init();
  return OPAQUE(count_secrets(top));
}

APART static int mutate(const volatile uintptr_t *top) {
  uintptr_t a = SECRET(1), b = SECRET(2), c = SECRET(3);
  __asm__("" : "+r"(a), "+r"(b), "+r"(c) : : "memory");
  return (collect(top) ^ a) * b + c;
}

int main(void) {
  volatile uintptr_t top = 0;
  SHOW(mutate(&top));
}

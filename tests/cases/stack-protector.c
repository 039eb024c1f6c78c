// flags: -fstack-protector-strong
// An overrun of a buffer ends the function before it returns, or before its tail call.
#include "support/case.h"
#include <setjmp.h>

static jmp_buf resume;
static int escaped;
void __stack_chk_fail(void) { longjmp(resume, 1); }

APART int fixed(int size) {
  char buffer[16];
  memset(OPAQUE(&buffer[0]), 1, size);
  return buffer[3];
}

APART int two_exits(int size) {
  char buffer[16], large[200];
  memset(OPAQUE(&large[0]), 2, sizeof large);
  if (size > 16) return memset(OPAQUE(&large[184]), 3, size), puts("long"), large[3];
  memset(OPAQUE(&buffer[0]), 1, size);
  return buffer[3];
}

APART int aligned(int size) {
  _Alignas(32) char buffer[32];
  memset(OPAQUE(&buffer[16]), 1, size);
  return buffer[19];
}

APART int next(int size) { return escaped += size; }
APART int jumping(int size) {
  char buffer[16];
  memset(OPAQUE(&buffer[0]), 1, size);
  __attribute__((musttail)) return next(size);
}

// An overrun may reach the caller's frame, so the caller has room to spare and is never returned to.
APART int attempt(int (*function)(int), int size) {
  char *room = __builtin_alloca(OPAQUE(256));
  return function(size) + (OPAQUE(room) == NULL);
}

int main(void) {
  static int (*const functions[])(int) = {fixed, two_exits, aligned, jumping};
  for (volatile int index = 0; index < COUNT(functions); index++) {
    SHOW(attempt(functions[index], 16));
    if (!setjmp(resume)) attempt(functions[index], 64), exit(1);
    SHOW(escaped);
  }
}

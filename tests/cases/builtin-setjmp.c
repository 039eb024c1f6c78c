// targets: x86_64 i686 armv7a
// The builtin jumps get back through several frames, also by a copy of the buffer, and keep the caller's values.
#include "support/case.h"

static void *outer[5];

APART void leave(void **buffer) {
  void *copy[5];
  memcpy(copy, buffer, sizeof copy);
  __builtin_longjmp(copy, 1);
}

APART int descend(int depth, void **buffer) {
  if (depth == 0) leave(buffer);
  return OPAQUE(descend(depth - 1, buffer)) + 1;
}

APART int inner(int depth) {
  void *own[5];
  volatile int steps = 0;
  if (__builtin_setjmp(own)) return steps + depth;
  steps = 100;
  return descend(depth, depth < 3 ? own : outer);
}

int main(void) {
  static int depth;
  if (__builtin_setjmp(outer)) return SHOW(depth), depth != 3;
  for (;; depth++) SHOW(inner(depth));
}

// flags: -fasynchronous-unwind-tables
// A backtrace, and a C++ exception, pass through frames of each kind and restore the catcher's registers.
#include "support/case.h"
#include <execinfo.h>

typedef int Action(int);

static int count_frames(int unused) {
  void *frames[64];
  return OPAQUE(backtrace(frames, 64));
}

APART int plain(Action *action, int n) { return OPAQUE(action(n)); }

APART int saving(Action *action, int n) {
#define MAKE(k) int whole##k = OPAQUE(k); double real##k = OPAQUE(k);
  EACH_8(MAKE, 1)
  if (n == 1000) return 0;
  int sum = plain(action, n);
#define USE(k) sum += OPAQUE(whole##k) - OPAQUE(real##k);
  EACH_8(USE, 1)
  return sum;
}

APART int with_stack_arguments(int a, int b, int c, int d, int e, int f, int g, Action *action, int n, ...) {
  volatile char large[70000];
  large[g] = 0;
  return saving(action, n) + large[g];
}

APART int dynamic(Action *action, int n) {
  volatile char space[n + 1];
  space[n] = 0;
  return OPAQUE(&with_stack_arguments)(1, 2, 3, 4, 5, 6, 7, action, n, 8) + space[n];
}

APART int realigned(Action *action, int n) {
  _Alignas(128) volatile char aligned[8] = {0};
  return dynamic(action, n) + aligned[n & 7];
}

// The call comes after an early return in the code.
APART int through_frames(Action *action, int n) {
  _Alignas(64) volatile char aligned[8] = {0};
  volatile char space[n + 1];
  space[n] = 0;
  if (__builtin_expect(n > 100, 1)) return puts("early");
  return realigned(action, n) + aligned[1] + space[n];
}

int frames_between(void) { return through_frames(OPAQUE(&count_frames), OPAQUE(3)) - plain(OPAQUE(&count_frames), 0); }

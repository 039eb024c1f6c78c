// longjmp out of deep frames, back into one with a dynamic object, and out of a signal handler.
#include "support/case.h"
#include <setjmp.h>
#include <signal.h>

static jmp_buf place;
static sigjmp_buf signal_place;

APART int dive(int depth, int code) {
  char space[depth + 1];
  memset(space, depth, sizeof space);
  if (!depth) longjmp(place, code);
  return dive(depth - 1, code) + OPAQUE(&space[0])[depth];
}

APART double retry(int size, double real, long long wide) {
  volatile int tries = 0;
  char dynamic[size];
  memset(dynamic, 5, size);
  double scaled = real * 3;
  long long shifted = wide << 7;
  switch (setjmp(place)) {
  case 0: case 1: case 2: dive(10, ++tries);
  }
  return tries + scaled + shifted + OPAQUE(&dynamic[0])[size - 1];
}

static void handle(int number) { siglongjmp(signal_place, number); }

int main(void) {
  int kept = OPAQUE(77);
  SHOW_REAL(retry(OPAQUE(30), OPAQUE(1.5), OPAQUE(1LL << 33)));
  signal(SIGUSR1, handle);
  if (!sigsetjmp(signal_place, 1)) raise(SIGUSR1), abort();
  SHOW(kept);
}

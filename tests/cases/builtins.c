// Intrinsics that compute little or nothing, and those that look at the frame or end the program.
#include "support/case.h"
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

APART void *caller(void) { return __builtin_return_address(0); }
APART int frame_is_near(void) { volatile char local = 0; return labs((char *)__builtin_frame_address(0) - &local) < 256; }

APART int hints(int *pointer, int n) {
  __builtin_prefetch(pointer + 1000), __builtin_prefetch(0, 1, 0);
  __builtin_assume(n > 0);
  int *aligned = __builtin_assume_aligned(pointer, 4);
  __attribute__((annotate("note"))) int noted = __builtin_annotation(n, "note");
  if (__builtin_expect_with_probability(n == 3, 0, 0.9)) return -1;
  return *aligned + noted + __builtin_constant_p(n) + (__builtin_dynamic_object_size(pointer, 0) > 0) + *__builtin_align_down(pointer, 4);
}

#define CLASSIFY(name, type) \
  APART void name(type x) { \
    printf("%d %d %d %d %d %d %d\n", fpclassify(x), !!isnan(x), !!isinf(x), !!isfinite(x), !!isnormal(x), !!signbit(x), __builtin_isfpclass(x, 0x90)); \
    if (isfinite(x)) SHOW_REAL(x * (type)0.1L + 1), SHOW_REAL(2 - x / 3), SHOW_REAL(x > 0 ? (type)-0.0 : (type)1e30); \
  }
CLASSIFY(single, float) CLASSIFY(twice, double) CLASSIFY(extended, long double)

int main(void) {
  int cell = 5;
  SHOW(hints(OPAQUE(&cell), OPAQUE(2))), SHOW(frame_is_near());
  SHOW((uintptr_t)((char *)caller() - (char *)main) < 10000);
  static const double values[] = {0, -0.0, 1, -1e-40, 1e-310, 1e300, INFINITY, -INFINITY, NAN};
  for (int index = 0; index < COUNT(values); index++) single(values[index]), twice(values[index]), extended(values[index]);
  SHOW(__builtin_flt_rounds());

  fflush(stdout);
  if (!fork()) signal(SIGILL, _exit), signal(SIGTRAP, _exit), __builtin_trap();
  int status;
  wait(&status);
  SHOW(WIFEXITED(status) && WEXITSTATUS(status));
}

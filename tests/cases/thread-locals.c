// linking: pic static shared
// Thread-locals of each model, ours and gcc's, in an executable and in a shared library.
#include "support/case.h"

#define MODEL(name) __attribute__((tls_model(name)))
extern __thread int theirs;
__thread int exported = 11;
__thread long long zeroed[100];
static __thread short local = 22, other_local = 23;
__attribute__((visibility("hidden"))) __thread _Alignas(64) char aligned[3] = {1, 2, 3};
MODEL("initial-exec") __thread double real = 3.5;
MODEL("local-dynamic") static __thread const char *text = "first";

// Finding a thread-local can be a call, so the arguments live across one.
APART double mix(int a, int b, int c, double x, double y) {
  exported += a, theirs += b, zeroed[c] += exported, local += other_local++, aligned[c % 3]++, real *= x;
  return a + b + c + x * y + exported + theirs + zeroed[c] + local + aligned[2] + real;
}

int *visit(int number) {
  REQUIRE(OPAQUE((uintptr_t)aligned) % 64 == 0);
  for (int round = 0; round < 3; round++) SHOW_REAL(mix(number, round, 97 + round, 2, 0.25));
  puts(text), text = "changed";
  SHOW(*OPAQUE(&zeroed[99]));
  return &exported;
}

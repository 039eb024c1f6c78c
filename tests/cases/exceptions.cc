// flags: -std=c++14
// linking: pic static shared
// Exceptions of each kind are thrown, caught, filtered and passed on, between our frames and gcc's.
#include "support/case.h"
#include <exception>

struct Base { int code; virtual ~Base() {} };
struct Derived : Base { Derived(int n) { code = n; } };
namespace { struct Hidden { long n; }; }

struct Noisy {
  int id;
  ~Noisy() { printf("~%d ", id); }
};

// In the peer: calls back under a destructor of its own, and throws a `double`.
int through_peer(int (*action)(int), int n);
void peer_throws(int n);

APART int raise(int kind) {
  Noisy noisy{kind};
  switch (kind) {
  case 1: throw 11;
  case 2: throw Derived(22);
  case 3: throw Hidden{33};
  case 4: throw "text";
  case 5: peer_throws(55);
  }
  return kind;
}

APART int sort_out(int kind) {
  try {
    Noisy outer{100};
    try {
      Noisy inner{200};
      return through_peer(raise, kind);
    } catch (int n) {
      return n;
    } catch (Hidden &hidden) {
      throw Derived(hidden.n);
    } catch (const char *) {
      throw;
    }
  } catch (Base &base) {
    return base.code;
  } catch (double real) {
    return real;
  } catch (...) {
    return -1;
  }
}

APART long many_arguments(int a, long long b, int c, double d, int e, int f, int g, int h, int i, int kind) {
  return raise(kind) + a + b + c + d + e + f + g + h + i;
}

// Values are live into the handler in registers of both kinds and in slots, and differ from call to call.
APART void pressure(int first, int second) {
#define MAKE(k) int whole##k = OPAQUE(k); double real##k = OPAQUE(k);
  EACH_8(MAKE, 1) EACH_8(MAKE, 2)
  long long stage = 0x123456789;
  try {
    raise(first);
#define CHANGE(k) whole##k += OPAQUE(3); real##k *= OPAQUE(2);
    EACH_8(CHANGE, 1)
    stage = 0x7654321000;
    stage += many_arguments(1, 2, 3, 4, 5, 6, 7, 8, 9, second);
    EACH_8(CHANGE, 2)
    raise(1);
  } catch (...) {
#define PRINT(k) printf("%d %g ", whole##k, real##k);
    EACH_8(PRINT, 1) EACH_8(PRINT, 2)
    printf("%llx\n", stage);
  }
}

// The stack pointer must come back to the same place in every round.
template <int align> APART long rounds(int count, int size) {
  alignas(align) volatile char fixed[8] = {1};
  volatile char *space = size ? (char *)__builtin_alloca(size) : fixed;
  long sum = 0;
  space[0] = 2;
  for (int round = 0; round < count; round++) {
    try {
      sum += many_arguments(round, 2, 3, 4, 5, 6, 7, 8, 9, round % 3);
    } catch (int n) {
      sum += n * space[0];
    } catch (Base &base) {
      sum += base.code * fixed[0];
    }
  }
  return sum;
}

APART long fixed_rounds(int count) {
  long sum = 0;
  for (int round = 0; round < count; round++)
    try { sum += many_arguments(round, 2, 3, 4, 5, 6, 7, 8, 9, round % 2); } catch (int n) { sum += n; }
  return sum;
}

struct Large { long words[5]; };
APART Large large(int kind) { return {{raise(kind), 2, 3, 4, 5}}; }
APART long double extended(int kind) { return raise(kind) / 4.0L; }

APART void filtered(int kind) throw(int, Base) { raise(kind); }
APART void sealed(int kind) noexcept { raise(kind); }

int run() {
  for (int kind = 0; kind <= 5; kind++) printf("%d\n", sort_out(kind));
  pressure(1, 0), pressure(0, 2), pressure(0, 0);
  printf("%ld\n", rounds<1>(OPAQUE(7), OPAQUE(100)) + rounds<128>(OPAQUE(7), OPAQUE(9)) + fixed_rounds(OPAQUE(6)));
  for (int kind = 0; kind <= 1; kind++) {
    try { printf("%ld\n", large(kind).words[4]); } catch (int n) { printf("%d\n", n); }
    try { printf("%Lg\n", extended(kind)); } catch (int n) { printf("%d\n", n); }
  }
  std::set_unexpected([] { throw 77; });
  for (int kind = 1; kind <= 4; kind++)
    try { filtered(kind); } catch (int n) { printf("%d\n", n); } catch (Base &base) { printf("%d\n", base.code); }
  std::set_terminate([] { puts("terminated"), exit(0); });
  try { sealed(1); } catch (...) {}
  return 1;
}

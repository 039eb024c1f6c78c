// Every pair of predicates, joined by "and" and by "or", on operands that order differently with and without a sign.
#include "support/case.h"

#define FIRST(X, ...) \
  X(eq, int, ==, __VA_ARGS__) X(ne, int, !=, __VA_ARGS__) X(ult, unsigned, <, __VA_ARGS__) X(uge, unsigned, >=, __VA_ARGS__) \
  X(ugt, unsigned, >, __VA_ARGS__) X(ule, unsigned, <=, __VA_ARGS__) X(slt, int, <, __VA_ARGS__) X(sge, int, >=, __VA_ARGS__) \
  X(sgt, int, >, __VA_ARGS__) X(sle, int, <=, __VA_ARGS__)
#define SECOND(name, T, is, X) \
  X(name##_eq, T, is, int, ==) X(name##_ne, T, is, int, !=) X(name##_ult, T, is, unsigned, <) \
  X(name##_uge, T, is, unsigned, >=) X(name##_ugt, T, is, unsigned, >) X(name##_ule, T, is, unsigned, <=) \
  X(name##_slt, T, is, int, <) X(name##_sge, T, is, int, >=) X(name##_sgt, T, is, int, >) X(name##_sle, T, is, int, <=)

#define JOIN(name, test) APART int name(int a, int b, int c, int d) { return test ? a ^ 0x55 : c ^ d; }
#define DEFINE(name, T, is, U, then) \
  JOIN(and_##name, ((T)a is (T)b) & ((U)c then (U)d)) JOIN(or_##name, ((T)a is (T)b) | ((U)c then (U)d)) \
  JOIN(one_##name, ((T)a is (T)5) & ((U)c then (U)d)) JOIN(two_##name, ((T)a is (T)5) | ((U)c then (U)9))
#define LIST(name, ...) and_##name, or_##name, one_##name, two_##name,

FIRST(SECOND, DEFINE)

int main(void) {
  int (*volatile const tests[])(int, int, int, int) = {FIRST(SECOND, LIST)};
  static const int values[] = {5, 9, 12, -3, INT32_MIN + 4};
  for (int test = 0; test < COUNT(tests); test++) {
    unsigned sum = 0;
    for (int n = 0; n < 625; n++) sum = sum * 31 + tests[test](values[n % 5], values[n / 5 % 5], values[n / 25 % 5], values[n / 125]);
    SHOW(sum);
  }
}

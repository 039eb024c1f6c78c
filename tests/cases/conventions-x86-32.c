// targets: i686
// The conventions that pass arguments in registers or pop them in the callee, on both sides of a call.
#include "support/case.h"

#ifdef PEER
#define SELF(name) peer_##name
#define OTHER(name) our_##name
#else
#define SELF(name) our_##name
#define OTHER(name) peer_##name
#endif

#define CONVENTIONS(X) X(one, regparm(1)) X(three, regparm(3)) X(popping, stdcall) X(fast, fastcall) X(this, thiscall)
#define DEFINE(name, convention) \
  __attribute__((convention)) long long OTHER(name)(int, char, long long, double, int); \
  __attribute__((convention)) long long SELF(name)(int a, char b, long long c, double d, int e) { return a + b * 10 + c * 100 + (int)d * 1000 + e * 10000; }
CONVENTIONS(DEFINE)

void OTHER(calls)(int);
void SELF(calls)(int rounds) {
#define CALL(name, convention) REQUIRE(OTHER(name)(1, -2, 1LL << 33, 4, rounds) == 3981 + (100LL << 33) + rounds * 10000);
  while (rounds--) { CONVENTIONS(CALL) }
}

#ifndef PEER
int main(void) { our_calls(OPAQUE(3)), peer_calls(3); }
#endif

// targets: x86_64
// A function that a resolver picks at load time, called and taken by address. llc gets this wrong on the other targets.
#include "support/case.h"

static int chosen(int n) { return n + 3; }
static void *resolve(void) { return chosen; }
static int local(int) __attribute__((ifunc("resolve")));
int exported(int) __attribute__((ifunc("resolve")));
// clang also makes an alias of this one's `ifunc`.
__attribute__((target_clones("default", "sse4.2"))) int cloned(int n) { return n * 7; }

int main(void) { REQUIRE(cloned(OPAQUE(6)) == 42 && local(1) == 4 && exported(2) == 5 && OPAQUE(&exported)(3) == 6); }

// linking: pic static shared
// flags: -fcommon
// Weak, common, hidden and protected symbols and aliases, beside gcc's definitions of the same names.
#include "support/case.h"

#define WEAK __attribute__((weak))
WEAK int overridden(void) { return 1; }
WEAK int overridden_data = 1, kept_data = 2;
extern WEAK int absent(void), absent_data;
int common[4];
extern int theirs[], their_function(void);
static int same_name(void) { return OPAQUE(3); }
__attribute__((visibility("hidden"))) APART int hidden(void) { return OPAQUE(4); }
__attribute__((visibility("protected"))) APART int protected(void) { return OPAQUE(5); }

int original(int n) { return n + 6; }
int table[3] = {7, 8, 9};
int function_alias(int) __attribute__((alias("original")));
WEAK int weak_alias(int) __attribute__((alias("original")));
static int static_alias(int) __attribute__((alias("original")));
extern int table_alias[3] __attribute__((alias("table")));
int renamed(void) __asm__("name.with$marks");
APART int renamed(void) { return OPAQUE(10); }

void *const addresses[] = {&absent_data, &theirs[2], their_function, puts, function_alias};

void *visit(void) {
  SHOW(overridden()), SHOW(overridden_data), SHOW(kept_data), SHOW(common[1]), SHOW(theirs[2]), SHOW(their_function());
  SHOW(absent ? absent() : -1), SHOW(&absent_data ? absent_data : -1), SHOW(OPAQUE(&absent_data) == 0);
  SHOW(same_name() + hidden() + protected() + renamed());
  SHOW(function_alias(1) + weak_alias(2) + static_alias(3) + table_alias[OPAQUE(2)]);
  void *const *stored = OPAQUE(&addresses[0]);
  SHOW(!stored[0]), SHOW(stored[1] == theirs + 2), SHOW(stored[2] == their_function), SHOW(stored[3] == puts), SHOW(stored[4] == original);
  fputs("through an imported variable\n", stdout);
  return original;
}

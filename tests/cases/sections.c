// Named sections, alignment, and constructors and destructors in the order of their priorities.
#include "support/case.h"

struct entry { const char *name; int value; };
#define ENTRY(name, value) __attribute__((section("entries"), used)) static struct entry name = {#name, value};
ENTRY(first, 1) ENTRY(second, 20) ENTRY(third, 0)
extern struct entry __start_entries[], __stop_entries[];
extern char __start_our_code[], __stop_our_code[];

__attribute__((section("our_code"), aligned(256))) APART int placed(int n) {
  switch (n) { case 0: return puts("a"); case 1: return putchar('b'); case 2: return printf("%d", n); case 3: abort(); case 4: exit(4); }
  return n;
}
__attribute__((section(".rodata.ours"))) const int constant = 5;
__attribute__((section(".bss.ours"))) int zeroed[100];
__attribute__((section(".data.ours"))) int zero_in_data;
__attribute__((aligned(4096))) char page[3] = {1}, zero_page[1 << 20] __attribute__((aligned(4096)));
__attribute__((cold)) APART void seldom(void) { puts("cold"); }

#define HOOK(kind, name, ...) __attribute__((kind(__VA_ARGS__))) static void name(void) { puts(#name); }
HOOK(constructor, plain) HOOK(constructor, late, 2000) HOOK(constructor, early, 101) HOOK(constructor, plain_too)
HOOK(destructor, last, 101) HOOK(destructor, plain_end) HOOK(destructor, middle, 300)

int main(void) {
  int sum = 0;
  for (struct entry *entry = __start_entries; entry < __stop_entries; entry++) sum += entry->value + strlen(entry->name);
  SHOW(sum);
  char *code = OPAQUE((char *)placed);
  REQUIRE(__start_our_code <= code && code < __stop_our_code);
  SHOW((uintptr_t)code % 256), SHOW(placed(OPAQUE(0)) > 0), SHOW(OPAQUE((uintptr_t)page) % 4096), SHOW(OPAQUE((uintptr_t)zero_page) % 4096);
  SHOW(*OPAQUE(&constant) + ++OPAQUE(&zeroed[0])[99] + ++*OPAQUE(&zero_in_data) + OPAQUE(&zero_page[0])[sizeof zero_page - 1]);
  seldom();
}

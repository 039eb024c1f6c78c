// flags: -fstack-protector-strong
// An overrun of a buffer ends the program before the function returns.
#include "support/case.h"
#include <unistd.h>

void __stack_chk_fail(void) { puts("caught"), fflush(stdout), _exit(0); }

APART int fill(int size) {
  char buffer[16];
  memset(OPAQUE(&buffer[0]), 1, size);
  return buffer[3];
}

int main(void) {
  SHOW(fill(OPAQUE(16)));
  fill(OPAQUE(48));
  return 1;
}

// With -fsanitize=function, an indirect call checks the two words that lie before its callee.
// flags: -fsanitize=function -fsanitize-trap=function
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf trapped;
static void on_trap(int signal) { siglongjmp(trapped, 1); }

static int twice(int a) { return 2 * a; }
__attribute__((aligned(64))) static long thrice(long a) { return 3 * a; }
int (*volatile callees[])(int) = {twice, (int (*)(int))thrice};

int main(void) {
  signal(SIGILL, on_trap), signal(SIGTRAP, on_trap);
  printf("%d %d\n", callees[0](4), (int)((long)callees[1] % 8));
  if (sigsetjmp(trapped, 1)) return !puts("the wrong type is caught");
  return callees[1](4);
}

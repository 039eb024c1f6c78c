// targets: x86_64 i686
// flags: -fcf-protection=full -fexceptions
// Does the processor's part, one instruction at a time: a tracked jump or call into this code must land on `endbr`.
#define _GNU_SOURCE
#include "support/case.h"
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#define CHECKED APART __attribute__((section("checked")))
extern const unsigned char __start_checked[], __stop_checked[];
static volatile int marked, unmarked, is_stepping, was_tracked;

static void on_step(int signal, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
#ifdef __x86_64__
  const unsigned char *next = (void *)registers[REG_RIP], *opcode = next + (*next >> 4 == 4);
#else
  const unsigned char *next = (void *)registers[REG_EIP], *opcode = next;
#endif
  if (was_tracked && next >= __start_checked && next < __stop_checked) ++*(memcmp(next, "\xF3\x0F\x1E", 3) ? &unmarked : &marked);
  was_tracked = opcode[0] == 0xFF && ((opcode[1] >> 3 & 7) == 2 || (opcode[1] >> 3 & 7) == 4);
  registers[REG_EFL] = registers[REG_EFL] & ~0x100 | is_stepping << 8;
}

static jmp_buf resume;
static int cleaned;
void catch_from(void (*)(int)), throw_if(int);

CHECKED static int twice(int a) { return 2 * a; }
CHECKED __attribute__((nocf_check)) static int thrice(int a) { return 3 * a; }

CHECKED int table(int key) {
  switch (key) {
    case 0: return twice(cleaned);
    case 1: return thrice(cleaned) + 1;
    case 2: return cleaned++;
    case 3: return cleaned ^ 9;
    case 4: return cleaned / 7;
    case 5: return cleaned << 3;
  }
  return 0;
}

CHECKED int interpret(const char *code) {
  static void *const labels[] = {&&stop, &&swap, &&add};
  int a = 1, b = 2, c;
  goto *labels[*code++];
swap:
  c = a, a = b, b = c;
  goto *labels[*code++];
add:
  a += b;
  goto *labels[*code++];
stop:
  return a * 100 + b;
}

CHECKED int jump_back(void) {
  if (setjmp(resume)) return 7;
  longjmp(resume, 1);
}

static void clean(int *amount) { cleaned += *amount; }
CHECKED void unwound(int amount) {
  __attribute__((cleanup(clean))) int guard = amount;
  throw_if(amount);
}

int main(void) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
  int (*volatile tracked)(int) = twice;
  int (*__attribute__((nocf_check)) volatile untracked)(int) = thrice;
  catch_from(unwound);
  is_stepping = 1, raise(SIGTRAP);
  int sum = tracked(1) + untracked(2) + interpret(OPAQUE(&*"\2\1\2\2\1")) + jump_back();
  for (int key = 0; key < 7; key++) sum += table(OPAQUE(key));
  catch_from(unwound);
  is_stepping = 0;
  SHOW(sum), SHOW(cleaned), SHOW(unmarked), SHOW(marked);
  REQUIRE(!unmarked && marked >= 9 && memcmp((void *)thrice, "\xF3\x0F\x1E", 3));
}

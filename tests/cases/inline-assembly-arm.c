// Inline assembly on ARM: constraints, pairs, conditions, literals, labels and module-level text.
// targets: armv7a
// registers: all
// flags: -mfpu=neon
#include "support/case.h"

APART static int arithmetic(int a, int b) {
  int result;
  __asm__("ADDS %0, %1, %2, lsl #2\n\tite mi\n\tnegmi %0, %0\n\taddpl %0, #-1\n\tand %0, %0, %3\n\tusat %0, 7, %0"
          : "=&r"(result) : "r"(a), "r"(b), "K"(~0xF00) : "cc");
  __asm__("mov ip, #0x1234; ubfx ip, ip, #4, #8; mla %0, ip, %1, %0" : "+r"(result) : "r"(b) : "ip");
  return result;
}

APART static uint64_t pairs(uint64_t *p, uint64_t step) {
  uint64_t old, new;
  int failed;
  __asm__ volatile("1: ldrexd %0, %H0, %3\n\tadds %Q1, %Q0, %Q4\n\tadc %R1, %R0, %R4\n\tstrexd %2, %1, %H1, %3\n\t"
                   "teq %2, #0\n\tbne 1b\n\tdmb ish"
                   : "=&r"(old), "=&r"(new), "=&r"(failed), "+Q"(*p) : "r"(step) : "cc");
  return old + new;
}

APART static int memory(int *p) {
  int local = 9, sum;
  __asm__("ldm %1!, {r2-r3}\n\tadd %0, r2, r3\n\tldr r2, [%1], #-4\n\tadd %0, r2\n\tldr r2, %2\n\tadd %0, r2\n\t"
          "ldr r2, =0x12345678\n\teor %0, r2" : "=&r"(sum), "+r"(p) : "m"(local) : "r2", "r3", "memory");
  return sum + *p;
}

APART static double floats(double a, float b) {
  __asm__("vsqrt.f64 %P0, %P0; vadd.f32 %1, %1, %1; vmov.f64 d8, %P0" : "+w"(a), "+t"(b) : : "d8");
  return a + b;
}

typedef int lanes __attribute__((vector_size(16)));
typedef int two_lanes __attribute__((vector_size(8)));
APART static int vectors(int *p) {
  lanes a = {p[0], 2, 3, 4}, sum;
  two_lanes half;
  __asm__("vadd.i32 %q0, %q3, %q3; vld1.32 {%P1}, [%2]!; vmov.f64 %f0, %P1" : "=&w"(sum), "=&w"(half), "+r"(p) : "w"(a) : "memory");
  return sum[0] * 1000 + sum[3] + half[0] + *p;
}

APART static int system_call(void) {
  register int number __asm__("r7") = 20;
  register int result __asm__("r0");
  __asm__ volatile("svc 0" : "=r"(result) : "r"(number) : "memory");
  return result > 0;
}

APART static int calls(int n) {
  register int value __asm__("r0") = n;
  __asm__("bl tripled" : "+r"(value) : : "r1", "r2", "r3", "ip", "lr", "cc");
  return value + n;
}

APART static int branches(int n) {
  __asm__ goto("cmp %0, #2; beq %l[two]; bgt %l[more]" : : "r"(n) : "cc" : two, more);
  return n;
two:
  return 200;
more:
  return 300 + n;
}

__attribute__((naked)) static int sum_of(int a, int b) { __asm__("add r0, r1; bx lr"); }

__attribute__((used)) static int plus_one(int n) { return n + 1; }
__asm__(".text\n.p2align 2\n.type tripled, %function\ntripled:\n.fnstart\n\t.save {r4, lr}\n\tpush {r4, lr}\n"
        "\tadr r4, 1f\n\tldr r4, [r4]\n\tmul r0, r4\n\tcmp r0, #0\n\tblne plus_one\n\tpop {r4, pc}\n1:\t.word 3\n.fnend\n");

int main(void) {
  uint64_t wide = 0xFFFFFFFF;
  int words[] = {1, 20, 300};
  SHOW(arithmetic(5, 6) * 1000 + arithmetic(-90, 1));
  SHOW(pairs(&wide, 0x100000001));
  SHOW(wide);
  SHOW(memory(words));
  SHOW_REAL(floats(81, 1.5));
  SHOW(vectors(words));
  SHOW(system_call());
  SHOW(calls(7));
  for (int n = 0; n < 5; n++) SHOW(branches(n));
  SHOW(sum_of(words[1], 2));
}

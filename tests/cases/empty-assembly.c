// Inline assembly without instructions: tied, fixed, memory and immediate operands, and clobbers.
#include "support/case.h"

#if defined __x86_64__
#define CLOBBERS "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r12", "r15", "xmm0", "xmm1", "xmm15"
#define REAL "x"
#elif defined __i386__
#define CLOBBERS "eax", "ebx", "ecx", "edx", "esi", "xmm0", "xmm7"
#define REAL "x"
#elif defined __riscv
#define CLOBBERS "a0", "a1", "a2", "t0", "t1", "s1", "s2", "ra", "fa0", "fs0", "fs11"
#define REAL "f"
#else
#define CLOBBERS "r0", "r1", "r2", "r3", "r4", "r8", "r12", "lr", "d0", "d8", "d15"
#define REAL "w"
#endif

int global = 3;

APART int operands(int a, int b, char small, double real, int *pointer) {
  int first, second, scratch;
  __asm__("" : "=r"(first), "=r"(second) : "1"(a), "0"(b));
  __asm__ volatile("" : "+r"(small), "+r"(pointer), "=&r"(scratch) : "r"(a), "i"(5), "g"(b));
  __asm__ volatile("" : "+m"(*pointer), "+m"(global), "+rm"(b) : "m"(pointer[1]), "X"(a));
  __asm__("" : "+" REAL(real));
#if defined __x86_64__ || defined __i386__
  __asm__("" : "+a"(first), "+d"(second), "+q"(small) : "c"(b), "S"(a), "D"(a));
#endif
  return first * 1000 + second * 100 + small + real + *pointer + global + a + b;
}

APART double clobbers(int a, int b, int c, double x, float y) {
  int less = a < b;
  __asm__ volatile("" ::: CLOBBERS, "cc", "memory");
  return (less ? a : b) + c * x + y;
}

int main(void) {
  int cells[2] = {7, 8};
  SHOW(operands(OPAQUE(1), 2, -3, 4.5, cells));
  SHOW_REAL(clobbers(OPAQUE(1), 2, 3, 4, 5));
}

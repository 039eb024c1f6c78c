// Inline assembly on x86: constraints, modifiers, clobbers, labels, other sections and both dialects.
// targets: x86_64 i686
// registers: all
// flags: -msse2
#include "support/case.h"

static int counter = 5;
int shared_table[4] = {1, 2, 3, 4};

APART static int has_leaf_one(void) {
  unsigned a, b, c, d;
  __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
  unsigned highest = a;
  __asm__("xchg %%ebx, %k1\n\tcpuid\n\txchg %%ebx, %k1" : "=a"(a), "=&S"(b), "=c"(c), "=d"(d) : "0"(1), "2"(0) : "ebx");
  return highest >= 1 && (d >> 26 & 1);
}

APART static int time_passes(void) {
  unsigned low, high, later_low, later_high;
  __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
  __asm__ volatile("lfence; rep; nop; pause\n\trdtsc" : "=a"(later_low), "=d"(later_high));
  return ((uint64_t)later_high << 32 | later_low) >= ((uint64_t)high << 32 | low);
}

APART static int lesser(int a, int b) {
  __asm__(".p2align 6\n\tnop\n\t.p2align 4\n\tcmp %1, %0\n\tcmovg %1, %0" : "+r"(a) : "rm"(b) : "cc");
  return a;
}

// The result is written before the second input is read, and both inputs may be one value.
APART static int early(int a, int b) {
  int sum;
  __asm__("mov %1, %0; add %0, %0; add %2, %0" : "=&r"(sum) : "r"(a), "r"(b));
  int twice = a;
  __asm__("add %0, %0; add %1, %0" : "+&r"(twice) : "r"(a));
  return sum * 100 + twice;
}

APART static unsigned parts(unsigned value) {
  __asm__("xchgb %b0, %h0; rolw $4, %w0; addl %1, %k0; shll %b2, %0" : "+Q"(value) : "i"(0xFFFFFF00), "cI"(1));
  return value;
}

APART static int in_memory(int *p, int n) {
  int local[2] = {n, 7}, old;
  __asm__("addl %1, %0; incl %0" : "+m"(local[1]) : "ir"(n));
  __asm__ volatile("lock; xaddl %0, %1" : "=r"(old), "+m"(*p) : "0"(local[1]) : "memory");
  __asm__("addl %1, %0" : "+r"(old) : "m"(counter));
  __asm__("addl %a1, %0" : "+r"(old) : "r"(&shared_table[2]), "m"(shared_table));
  __asm__("movl %1, %0" : "=g"(local[0]) : "n"(-3));
  __asm__("lea %c2(%1,%1,4), %0" : "=r"(n) : "r"(n), "i"(9));
  return old + local[0] + n;
}

APART static int conditions(unsigned a, unsigned b) {
  _Bool carries;
  int is_zero;
  __asm__("add %3, %0" : "+r"(a), "=@ccc"(carries), "=@ccz"(is_zero) : "g"(b));
  return carries * 10 + is_zero;
}

// Values stay alive across a statement that destroys nearly every register.
APART static int survives(int a, int b, int c) {
  int d = a * b, e = b * c, f = a - c;
  __asm__ volatile("xor %%eax, %%eax; xor %%ebx, %%ebx; xor %%ecx, %%ecx; xor %%edx, %%edx; xor %%edi, %%edi\n\t"
                   "add %1, %0; xorps %%xmm0, %%xmm0"
                   : "+m"(f) : "r"(d) : "eax", "ebx", "ecx", "edx", "edi", "xmm0");
  return a + b + c + d + e + f;
}

APART static int loops(int n) {
  int sum = 0;
  __asm__("jmp 2f\n1:\tadd %1, %0\n\t.rept 140\n\tnop\n\t.endr\n\tdec %1\n2:\ttest %1, %1\n\tjnz 1b\n"
          ".Lown%=: {addl $3, %0|add %0, 3}" : "+r"(sum), "+r"(n));
  return sum;
}

APART static void strings(char *to, const char *from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  __asm__ volatile("rep stosb" : "+D"(to), "=c"(size) : "1"((size_t)2), "a"('!') : "memory");
}

APART static double floats(double a, float b, long double c) {
  int bits;
  long double sine, cosine;
  __asm__("sqrtsd %0, %0; addsd %1, %0" : "+x"(a) : "xm"(a + 1));
  __asm__("mov %1, %0" : "=r"(bits) : "r"(b));
  __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(c - c));
  __asm__("fscale" : "=t"(c) : "0"(c), "u"(3.0));
  __asm__("fyl2x" : "=t"(a) : "0"(a + 43), "u"(2.0) : "st(1)");
  return a + (bits >> 23) + c + cosine + sine;
}

typedef int lanes __attribute__((vector_size(16)));
APART static int vectors(int n) {
  lanes a = {n, 2, 3, 4}, b = {10, 20, 30, n}, sum;
  __asm__("pshufd $0x1B, %1, %0; paddd %2, %0" : "=&x"(sum) : "x"(a), "xm"(b));
  return sum[0] * 1000 + sum[3];
}

APART static int branches(int n) {
  int doubled;
  __asm__ goto("lea (%1,%1), %0; test %1, %1; js %l[negative]; jz %l[zero]" : "=&r"(doubled) : "r"(n) : "cc" : negative, zero);
  __asm__ goto("cmpl $5, %0; ja %l1" : : "rm"(n) : : large);
  return doubled;
negative:
  return -1;
zero:
  return 1000;
large:
  return doubled + 500;
}

// A table in another section names places in the code.
extern const int32_t __start_sites[], __stop_sites[];
APART static int site(int n) {
  __asm__ volatile("1: inc %0\n.pushsection sites, \"a\"\n.balign 4\n.long 1b - ., %c1\n.popsection" : "+r"(n) : "i"(77));
  return n;
}

APART static int intel(int a, int *p) {
  __asm__(".intel_syntax noprefix\n\tlea eax, [eax + eax*2 + 1]\n\tshl eax, 1\n\t.att_syntax" : "+a"(a));
  return a + *p;
}

#ifdef __x86_64__
__attribute__((naked)) static int sum_of(int a, int b) { __asm__("lea (%rdi,%rsi), %eax; ret"); }
__asm__(".macro triple reg\n\tlea (\\reg,\\reg,2), \\reg\n.endm\n"
        ".text\n.globl tripled\n.type tripled, @function\ntripled:\n.cfi_startproc\n\tmov %rdi, %rax\n\ttriple %rax\n"
        "\tadd from_c(%rip), %eax\n\tret\n.cfi_endproc\n");
typedef unsigned __int128 wide;

// The statement pushes, so nothing of the function's may lie below the stack pointer.
APART static long pushes(long n) {
  volatile long kept[4] = {n, n, n, n};
  __asm__ volatile("sub $128, %%rsp; push $0; push $0; pop %0; pop %0; add $128, %%rsp; lea 5(%0), %0; triple %0" : "=r"(n));
  return kept[0] + kept[3] + n;
}
#else
__attribute__((naked)) static int sum_of(int a, int b) { __asm__("mov 4(%esp), %eax; add 8(%esp), %eax; ret"); }
__asm__(".text\n.globl tripled\n.type tripled, @function\ntripled:\n\tcall 1f\n1:\tpop %ecx\n\timul $3, 4(%esp), %eax\n"
        "\taddl $_GLOBAL_OFFSET_TABLE_+(.-1b), %ecx\n\tadd from_c@GOTOFF(%ecx), %eax\n\tret\n");
typedef uint64_t wide;
#define pushes(n) n
#endif
__attribute__((used)) static int from_c = 1000;
__asm__(".data\n.balign 4\nfrom_assembly: .long 41 + 1\n.text");
extern int from_assembly __attribute__((visibility("hidden")));
long tripled(long);

APART static unsigned long product_high(unsigned long a, unsigned long b) {
  wide product;
  __asm__("mul %2" : "=A"(product) : "a"(a), "r"(b));
  return product >> 8 * sizeof a;
}

int main(void) {
  int word = 20;
  char text[8] = {0};
  SHOW(has_leaf_one());
  SHOW(time_passes());
  SHOW(lesser(word, 3) + lesser(-4, word));
  SHOW(early(word, 1));
  SHOW(parts(0x12345678 + word));
  SHOW(in_memory(&word, 4));
  SHOW(word);
  SHOW(conditions(-1, 1) * 10000 + conditions(-1, 2) * 100 + conditions(1, 2));
  SHOW(survives(word, 3, 4));
  SHOW(loops(word));
  strings(text, "abcdef", 3);
  puts(text);
  SHOW_REAL(floats(16, 2, 1.5) * 100);
  for (int n = -1; n < 8; n++) SHOW(branches(n));
  SHOW(vectors(word));
  SHOW(site(1));
  SHOW(__stop_sites - __start_sites);
  SHOW(__start_sites[1]);
  SHOW(*((const unsigned char *)__start_sites + __start_sites[0]) != 0);
  SHOW(intel(word, &word));
  SHOW(sum_of(word, 2));
  SHOW(tripled(word) + from_assembly);
  SHOW(pushes(word));
  SHOW(product_high(-1, word));
}

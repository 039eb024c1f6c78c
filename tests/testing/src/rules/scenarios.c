// Checks the functions of `scenarios.ll`. Prints each one's name before it runs, and a line for each wrong result.

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

struct six { int words[6]; };

int far[8] = {100, 101};
__thread int other_thread_local = 7;
extern int near[16];
extern __thread int own_thread_local;

void symbols(uintptr_t *), frames(void **), bulk(char *), *own_thread_address(void), *thread_pointer(void);
int globals(int), thread_locals(int, int, int), calls(int, void *, void *), stack_arguments(int, int *);
int tail_call(int, int, int), own_tail_call(int, int, int), indirect_tail_call(void *, int, int);
int by_value(int *), variadic(int, ...), thunk(int, ...), slots(int), jumps(int), guarded(void);
int *neighbours(int *, int *);
int untracked_call(void *);
void upper_halves(int *);
long long cycles(void), next_arguments(int, ...);
float floats(float, double);
double doubles(double);
struct six structure(int);
long double long_doubles(long double);

int weigh(int a, int b, int c) { return a + 3 * b + 7 * c; }
float halve_float(float a) { return a / 2; }
double halve_double(double a) { return a / 2; }
long double halve_long_double(long double a) { return a / 2; }

int weigh_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, signed char j, unsigned short k, _Bool l,
               int m, int *n, int *o) {
  return weigh(weigh(a, b, c), weigh(d, e, f), weigh(g, h, i)) + weigh(j, k, l) * 11 + weigh(m, n[2], o[0]) * 13;
}

int sum_list(int count, va_list *list) {
  int sum = 0;
  while (count--) sum = sum * 2 + (count & 1 ? va_arg(*list, int) : (int)va_arg(*list, double));
  return sum;
}

double sum_doubles(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum += va_arg(list, double);
  va_end(list);
  return sum;
}

void fill(int *words, int count) {
  while (count--) words[count] = count + 1;
}

int sum_words(int *words, int count) { return count ? *words * count + sum_words(words + 1, count - 1) : 0; }

// glibc makes the stack protector's secret from the kernel's random bytes.
int has_secret(uintptr_t *words) {
  uintptr_t secret;
  memcpy(&secret, (void *)getauxval(AT_RANDOM), sizeof secret);
  for (int n = 0; n < 10; n++)
    if (words[n] == (secret & ~(uintptr_t)0xFF)) return 1;
  return 0;
}

static void expect(const char *what, long long found, long long expected) {
  if (found != expected) printf("  %s: expected %#llx, found %#llx\n", what, expected, found);
}

#define BEGIN(function) puts(#function)
#define EXPECT(found, expected) expect(#found, (long long)(found), (long long)(expected))

// Plays another thread that gets in between an update's load and its store. The store faults, since the page is
// read-only, and the handler changes the word before the store is tried again.
static _Alignas(1 << 16) volatile uint64_t contended[1 << 13];

static void on_store(int signal) {
  mprotect((void *)contended, sizeof contended, PROT_READ | PROT_WRITE);
  contended[0] = 12;
}

#define CONTEND(name, bits, after)                                             \
  {                                                                            \
    uint##bits##_t contended_##name##_##bits(volatile void *, uint##bits##_t); \
    contended[0] = 6, signal(SIGSEGV, on_store);                               \
    mprotect((void *)contended, sizeof contended, PROT_READ);                  \
    BEGIN(contended_##name##_##bits);                                          \
    EXPECT(contended_##name##_##bits(contended, 5), 12);                       \
    EXPECT(contended[0], after), signal(SIGSEGV, SIG_DFL);                     \
  }
#define CONTEND_ALL(name, after) CONTEND(name, 8, after) CONTEND(name, 16, after) CONTEND(name, 32, after) CONTEND(name, 64, after)

#ifdef HAS_PROBES
typedef int probed(int, int, int);
probed probed_small, probed_large, probed_aligned, probed_dynamic, probed_arguments;

enum { PAGE = 4096, ROOM = 256 * 1024 };
static sigjmp_buf after_fault;
static probed *running;
static int outcome;

int reach(char *lowest, int a, int b, int c) { return *lowest = 1, a + b + c; }
static void run(void) { outcome = running(1, 20, 50000); }
static void on_fault(int signal) { siglongjmp(after_fault, 1); }

// Runs a function on a stack of `size` bytes above `guard`. Gives its result, or -1 if it faulted.
static int run_above(char *guard, int size, probed *function) {
  static ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = size}, callee.uc_link = &caller;
  makecontext(&callee, run, 0);
  running = function, outcome = -1;
  if (!sigsetjmp(after_fault, 1)) swapcontext(&caller, &callee);
  return outcome;
}

// Wherever the stack ends, the function must stop at the guard page and leave the memory below it alone.
static void check_probes(probed *function) {
  static char handler_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  char *memory = mmap(0, 3 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *guard = (char *)((uintptr_t)memory + ROOM & -0x10000) + 0x8000;
  mprotect(guard, PAGE, PROT_NONE);
  EXPECT(run_above(guard, ROOM, function), 50021);
  int unstopped = 0, written = 0;
  for (int size = 512; size < 13000; size += 208) unstopped += run_above(guard, size, function) != -1;
  for (char *byte = memory; byte < guard; byte++) written += *byte != 0;
  EXPECT(unstopped, 0), EXPECT(written, 0);
  signal(SIGSEGV, SIG_DFL);
}
#endif

int main(void) {
  setbuf(stdout, 0);
  alarm(60);
  // A wrong loop may never end.
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = 3}, 0);
  uintptr_t addresses[7], own = (uintptr_t)near, other = (uintptr_t)far;
  uintptr_t right[7] = {own, own + 8, own - 12, own + 0x70000000, other, other + 20, (uintptr_t)weigh};
  BEGIN(symbols), symbols(addresses);
  for (int n = 0; n < 7; n++) EXPECT(addresses[n], right[n]);
  BEGIN(globals), EXPECT(globals(9), 101), EXPECT(near[15], 12);
  BEGIN(own_thread_address), EXPECT(own_thread_address() == &own_thread_local, 1);
  BEGIN(thread_locals), EXPECT(thread_locals(2, 3, 4), 99);
  BEGIN(thread_pointer), EXPECT(thread_pointer() == __builtin_thread_pointer(), 1);

  void *callee = weigh;
  int word = 0x12345, dirty = 0x1F1F3;
  BEGIN(calls), EXPECT(calls(9, weigh, &callee), weigh((7015 - 9) ^ 5, 7015, 9) + 28);
  BEGIN(stack_arguments);
  EXPECT(stack_arguments(dirty, &word), weigh_many(1, -2, 300, dirty, 5, 6, 7, -80000, dirty, dirty, dirty, 1, word, near, far));
  BEGIN(tail_call), EXPECT(tail_call(1, 20, 300), 443);
  BEGIN(own_tail_call), EXPECT(own_tail_call(1, 20, 300), 299 ^ 20);
  BEGIN(indirect_tail_call), EXPECT(indirect_tail_call(weigh, 20, 300), 1040);
  BEGIN(floats), EXPECT(floats(9, 2) * 4, 14);
  BEGIN(doubles), EXPECT(doubles(1.5) * 4, 7);
#ifdef HAS_F80
  BEGIN(long_doubles), EXPECT(long_doubles(0x1p60L + 2), (1LL << 59) + 1);
#endif
  BEGIN(structure);
  for (int n = 0; n < 3; n++) EXPECT(structure(n).words[5], n);

  int large[75];
  for (int n = 0; n < 75; n++) large[n] = n * n - 9;
  int sum = sum_words(large, 75);
  BEGIN(by_value), EXPECT(by_value(large), sum), EXPECT(sum_words(large, 75), sum);
  BEGIN(variadic);
  EXPECT(variadic(20, 1, 1., 1, 1., 0, 1., 1, 1., 1, 1., 1, 0., 1, 1., 1, 1., 1, 1., 1, 0.), 2 * 0xF7EFE);
  BEGIN(thunk);
  EXPECT(thunk(18, 1, 1., 1, 1., 0, 1., 1, 1., 1, 1., 1, 0., 1, 1., 1, 1., 1, 1., 1, 0.), 2 * 0xF7EFE);
#ifdef HAS_VA_ARG
#define THREE(n) n + 7, n + 2., (1LL << 40) + n
  BEGIN(next_arguments);
  EXPECT(next_arguments(10, THREE(1), THREE(1), THREE(0), THREE(1), THREE(1), THREE(1), THREE(1), THREE(1), THREE(0), THREE(1)),
         1023 * ((1LL << 40) + 5) + 0x37D);
#endif
#ifdef HAS_UPPER_HALVES
  int lanes[8] = {2, 3, 4, 5, 6, 7, 8, 9};
  BEGIN(upper_halves), upper_halves(lanes);
  for (int n = 0; n < 8; n++) EXPECT(lanes[n], (n + 2) * (n + 1));
#endif
#ifdef HAS_MARKS
  BEGIN(untracked_call), EXPECT(untracked_call(weigh), 28);
#endif
  // Without a counter both are 0.
  BEGIN(cycles);
  long long earlier = cycles(), later = (usleep(1000), cycles());
  EXPECT(earlier ? later > earlier && later - earlier < 1LL << 40 : !later, 1);
  BEGIN(slots), EXPECT(slots(3), 20000 + 20 + 10);

  BEGIN(guarded), EXPECT(guarded(), 1);

  CONTEND_ALL(add, 17) CONTEND_ALL(and, 4) CONTEND_ALL(or, 13) CONTEND_ALL(xor, 9) CONTEND_ALL(xchg, 5)
  CONTEND_ALL(cmpxchg, 12)

#ifdef HAS_PROBES
  BEGIN(probed_small), check_probes(probed_small);
  BEGIN(probed_large), check_probes(probed_large);
  BEGIN(probed_aligned), check_probes(probed_aligned);
  BEGIN(probed_dynamic), check_probes(probed_dynamic);
  BEGIN(probed_arguments), check_probes(probed_arguments);
#endif

  void *seen[4];
  BEGIN(frames), frames(seen), EXPECT(seen[0] == seen[2], 1), EXPECT(seen[1] == seen[3], 1);
  EXPECT((uintptr_t)seen[3] - (uintptr_t)main < 0x4000, 1), EXPECT((uintptr_t)seen - (uintptr_t)seen[2] < 0x4000, 1);
  BEGIN(jumps);
  for (int key = 0; key < 9; key++) EXPECT(jumps(key), ((int[]){10, 21, 32, 43, 54, 10, 32, -1, -2})[key]);

  _Alignas(8) int from[] = {1, 2, 3, 4, 0}, to[7] = {9, 9, 9, 9, 9, 9, 9};
  BEGIN(neighbours), EXPECT(neighbours(to, from) - to, 7);
  for (int n = 0; n < 7; n++) EXPECT(to[n], ((int[]){2, 3, 9, 4, 9, 0, 9})[n]);

  char bytes[49];
  memset(bytes, 1, sizeof bytes);
  BEGIN(bulk), bulk(bytes);
  for (int n = 0; n < 49; n++) EXPECT(bytes[n], "\0\0\7\7\0\7\1"[n / 8]);
  return 0;
}

// A little of much, so that a small change reaches far.
typedef int lanes __attribute__((vector_size(16)));
struct pair { char tag; long long wide; double real; };
extern int print(const char *, ...);
static __thread int counter = 3;
static const struct pair table[] = {{1, 2, 0.5}, {4, -5, 6}};
int (*const hook)(const char *, ...) = print;

lanes scale(lanes a, int by) { return a * by + a[1]; }

struct pair step(struct pair from, int key) {
  switch (key) {
    case 0: from.wide *= table[counter & 1].wide; break;
    case 1: from.real /= 3; break;
    case 2: from.tag = __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST); break;
    case 3: __asm__ volatile("nop" : "+r"(key) : : "memory"); break;
    default: for (; key > 9; key >>= 1) print("%d\n", key);
  }
  return from;
}

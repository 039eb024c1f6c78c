// targets: x86_64
// Where the features forbid SSE, copies and variadic functions do without its registers.
#include <stdarg.h>
#include <stdio.h>
struct block { long words[6]; };
__attribute__((target("no-sse"), noinline)) long total(struct block *to, const struct block *from, int count, ...) {
  va_list list;
  va_start(list, count);
  *to = *from;
  while (count--) to->words[5] += va_arg(list, long);
  va_end(list);
  return to->words[0] + to->words[5];
}
int main(void) {
  struct block a, b = {{1, 2, 3, 4, 5, 6}};
  printf("%ld\n", total(&a, &b, 7, 1L, 2L, 3L, 4L, 5L, 6L, 7L));
}

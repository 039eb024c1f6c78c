// So small that starting the compiler is most of the work.
#include <stdio.h>
static unsigned hash(const char *text) {
  unsigned sum = 5381;
  while (*text) sum = sum * 33 + *text++;
  return sum;
}
int main(int count, char **arguments) {
  for (int index = 1; index < count; index++) printf("%s: %08x\n", arguments[index], hash(arguments[index]));
}

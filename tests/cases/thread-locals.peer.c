#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
extern __thread int exported;
__thread int theirs = 5;
int *visit(int);
static void *run(void *number) {
  if (visit((long)number) != &exported) abort();
  printf("%d %d\n", exported, theirs);
  return 0;
}
int main(void) {
  pthread_t thread;
  run((void *)1);
  pthread_create(&thread, 0, run, (void *)2), pthread_join(thread, 0);
  run((void *)3);
}

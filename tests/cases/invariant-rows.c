// Row addresses are hoisted out of loops, quotients share a division with remainders, and buffers whose lifetimes
// do not overlap share memory while those that do stay apart.
#include <stdio.h>
#include <string.h>
int grid[20][300], other[20][300];
volatile int rows = 19, columns = 299, base = -7;
__attribute__((noinline)) void fill(char *to, int byte) { memset(to, byte, 200); }
__attribute__((noinline)) long smooth(int n, int m) {
  long sum = 0;
  for (int i = 1; i < n; i++)
    for (int j = 1; j < m; j++)
      sum += other[i][j] = grid[i - 1][j] + grid[i][j - 1] * 3 + grid[i][j + 1] - grid[i + 1][j];
  return sum;
}
__attribute__((noinline)) long digits(long x, long b, unsigned y, unsigned c) {
  long sum = 0;
  for (; x; x /= b) sum = sum * 3 + x % b;
  for (; y; y /= c) sum = sum * 5 + y % c;
  return sum % 1000003;
}
__attribute__((noinline)) int buffers(int rounds) {
  char outer[200];
  int sum = 0;
  fill(outer, 1);
  for (int i = 0; i < rounds; i++) {
    { char first[200]; fill(first, 2 + i); sum += first[7] + outer[i]; }
    { char second[200], third[200]; fill(second, 3); fill(third, 4); sum += second[9] * third[9]; }
  }
  return sum + outer[199];
}
int main(void) {
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 300; j++) grid[i][j] = i * j ^ j;
  printf("%ld %ld %d\n", smooth(rows, columns), digits(12345, base, 999, rows), buffers(rows));
}

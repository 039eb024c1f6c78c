// A square root is an instruction, and still sets errno for a negative operand.
#include <errno.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) double sum(const double *values, int count) {
  double total = 0;
  for (int i = 0; i < count; i++) total += i % 2 ? sqrt(values[i]) : sqrtf(values[i]);
  return total;
}

__attribute__((noinline)) double last(double a) { return sqrt(a); }

int main(void) {
  double values[] = {2, 1e-310, 0.0, -0.0, INFINITY, NAN, -1, -INFINITY, 9};
  for (int i = 0; i < 8; i++) {
    errno = 0;
    double root = last(values[i]);
    printf("%a %d, ", isnan(root) ? -1 : root, errno);
    errno = 0;
    root = sum(values + i, 2);
    printf("%a %d\n", isnan(root) ? -1 : root, errno);
  }
}

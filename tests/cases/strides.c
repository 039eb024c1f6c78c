// Loops whose addresses move by fixed strides: up and down, by constants and by variables, alone and in groups.
// flags: -fwrapv
#include <stdio.h>

#define KEPT __attribute__((noinline))
enum { N = 24 };
typedef struct { short tag; char name[5]; double weight; long long serial; } Record;

#define LOOPS(T) \
  T table_##T[4 * N * N]; \
  KEPT void column_##T(T *a, T *b, long n, long j) { for (long k = 0; k < n; k++) a[k * n + j] += b[(n - 1 - k) * n + j + 1]; } \
  KEPT void stencil_##T(T *a, T *b, long n, long i) { \
    for (long j = 1; j < n - 1; j++) a[i * n + j] = b[(i + 1) * n + j] - b[i * n + j - 1] + b[i * n + j + 1] - b[j]; \
  } \
  KEPT void backward_##T(T *a, T *b, long n, long step) { for (long k = n * n; k >= step; k -= step) a[k] = a[k - step] - b[3 * k + 2]; } \
  KEPT void ahead_##T(T *a, T *b, long n, long j) { for (long k = j; k++, a[k * 3] != b[k * n] && k < n;) table_##T[k * 7 + j] += a[k * 3 + 1]; } \
  KEPT void guarded_##T(T *a, T *b, long n, long j) { \
    T local[5 * N] = {0}; \
    for (long k = 0, back = n; k < n; k++, back--) if (a[k * j] > 3) local[5 * k + 1] = b[back * j + k], a[k * j] -= 1; \
    for (long k = 0; k < n; k++) b[k * j] += local[5 * k + 1]; \
  } \
  void try_##T(void) { \
    static T a[4 * N * N], b[4 * N * N]; \
    void (*loops[])(T *, T *, long, long) = {column_##T, stencil_##T, backward_##T, ahead_##T, guarded_##T}; \
    for (int which = 0; which < 5; which++) \
      for (int n = 0; n < N; n += 5) { \
        for (int i = 0; i < 4 * N * N; i++) a[i] = i * 7 % 11, b[i] = i * 5 % 13; \
        loops[which](a, b, n, 1 + n % 3); \
        unsigned hash = 0; \
        for (int i = 0; i < 4 * N * N; i++) hash = hash * 31 + (int)a[i] * 3 + (int)b[i] + (int)table_##T[i]; \
        printf("%x ", hash); \
      } \
    puts(#T); \
  }

typedef signed char byte;
typedef long long wide;
LOOPS(byte) LOOPS(short) LOOPS(int) LOOPS(wide) LOOPS(float) LOOPS(double)

KEPT double merge(Record *to, const Record *from, int count, int gap) {
  double total = 0;
  for (int i = 0; i < count; i++) {
    to[i].tag += from[i + gap].name[3], to[i].serial ^= from[count - i].serial;
    total += to[i].weight * from[i].tag;
  }
  return total;
}

int main(void) {
  try_byte(), try_short(), try_int(), try_wide(), try_float(), try_double();
  Record records[N];
  for (int i = 0; i < N; i++) records[i] = (Record){i, {1, 2, 3, i, 5}, i / 4.0, 0x100000001LL * i};
  for (int count = 0; count < 12; count += 3) {
    double total = merge(records + 2, records, count, count / 2);
    printf("%g %d %llx\n", total, records[4].tag, records[5].serial);
  }
}

// What the cases share. A case prints its results, which must equal those of llc's build.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
// The value, hidden from the optimiser.
#define OPAQUE(...) ({ volatile __typeof__(__VA_ARGS__) hidden = (__VA_ARGS__); hidden; })
#define SHOW(...) printf("%d: %s = %llx\n", __LINE__, #__VA_ARGS__, (unsigned long long)(__VA_ARGS__))
#define SHOW_REAL(...) printf("%d: %s = %La\n", __LINE__, #__VA_ARGS__, (long double)(__VA_ARGS__))
#define REQUIRE(...) ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "%d: failed: %s\n", __LINE__, #__VA_ARGS__), exit(1)))

#define EACH_8(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7)
#define EACH_24(X) EACH_8(X, 1) EACH_8(X, 2) EACH_8(X, 3)
#define EACH_40(X) EACH_24(X) EACH_8(X, 4) EACH_8(X, 5)

static inline uint32_t checksum(const void *data, size_t size) {
  uint32_t sum = 0;
  for (const unsigned char *byte = (const unsigned char *)data; size--; byte++) sum = sum * 31 + *byte;
  return sum;
}

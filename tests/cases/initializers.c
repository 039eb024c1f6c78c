// Initialisers of every kind: padding, bit fields, odd bytes, wide text, floats, and addresses with offsets.
#include "support/case.h"
#include <math.h>
#include <wchar.h>

struct padded { char a; long long b; short c; } padded[3] = {{1, -2, 3}, [2] = {4, 1LL << 40, -6}};
struct __attribute__((packed)) { char a; int b; unsigned c : 3, d : 20; double e; } packed = {1, 2, 3, 4, 5};
union { char small; double large; } unions[] = {{1}, {.large = -0.0}};
const char bytes[] = "quote\" slash\\ \n\t\0 \1""2 \xff\x80 # ; /* @", unended[3] = "abc";
const wchar_t wide[] = L"w\u00efde";
const unsigned short halves[] = u"\u20ac5";
float floats[] = {0.1f, -0.0f, INFINITY, 0x1p-149f, __builtin_nanf("5")};
double doubles[] = {0.1, -1e308, 0x1p-1074};
long double extended[] = {0.1L, -3};
int sparse[5000] = {[1] = 1, [4000] = 2};
struct { int count; short rest[]; } flexible = {2, {7, 8}};
struct node { struct node *next; const char *name; int (*action)(const char *); } ring[] = {{ring + 1, "one", puts}, {ring, &"a two"[2], puts}};
int *const places[] = {sparse + 4000, &sparse[5000], (int *)((char *)sparse + 4)};
uintptr_t as_integer = (uintptr_t)&sparse[2] - 4;
struct __attribute__((packed)) { char a; void *address; } misaligned = {1, &sparse[1]};

#define BYTES(object) SHOW(checksum(OPAQUE((const void *)&object), sizeof object))

int main(void) {
  BYTES(padded), BYTES(packed), BYTES(unions[1]), BYTES(bytes), BYTES(unended), BYTES(wide), BYTES(halves), BYTES(floats), BYTES(doubles), BYTES(sparse);
  SHOW_REAL(extended[OPAQUE(0)]), SHOW_REAL(extended[OPAQUE(1)]), SHOW(flexible.rest[OPAQUE(1)]), SHOW(unions[OPAQUE(0)].small);
  for (struct node *node = ring; node->action(node->name), node == ring; node = node->next) {}
  SHOW(*places[OPAQUE(0)]), SHOW(places[OPAQUE(1)] - sparse), SHOW(*places[OPAQUE(2)]), SHOW(*(int *)as_integer), SHOW(*(int *)misaligned.address);
  SHOW(wcslen(OPAQUE(&L"merged"[0])) + strlen(OPAQUE(&"merged"[0])) + strlen(OPAQUE(&"in\0side"[3])));
}

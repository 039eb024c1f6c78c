// Variadic functions with every class of argument, past the end of the registers, with copied and passed lists.
#include "support/case.h"

struct pair { double real; int whole; };
struct big { long long words[5]; };

APART double walk(const char *kinds, va_list list) {
  double sum = 0;
  for (; *kinds; kinds++) {
    sum *= 2;
    switch (*kinds) {
    case 'i': sum += va_arg(list, int); break;
    case 'l': sum += va_arg(list, long long); break;
    case 'd': sum += va_arg(list, double); break;
    case 'L': sum += va_arg(list, long double); break;
    case 's': sum += strlen(va_arg(list, char *)); break;
    case 'p': { struct pair pair = va_arg(list, struct pair); sum += pair.real * pair.whole; break; }
    case 'b': sum += va_arg(list, struct big).words[4]; break;
    }
  }
  return sum;
}

APART double twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds), va_copy(copy, list);
  double sum = walk(kinds, list) + walk(kinds, copy) / 4;
  va_end(copy), va_end(list);
  return sum;
}

APART double after_many(int a, int b, int c, int d, int e, int f, int g, double x, float y, struct big big, const char *kinds, ...) {
  _Alignas(64) volatile char aligned[64] = {a};
  volatile char dynamic[g];
  dynamic[g - 1] = b;
  va_list list;
  va_start(list, kinds);
  return walk(kinds, list) + aligned[0] + dynamic[g - 1] + c + d + e + f + x + y + big.words[0];
}

APART void format(const char *text, ...) {
  va_list list;
  va_start(list, text);
  vprintf(text, list);
}

APART int ignore(int first, ...) { return first; }

int main(void) {
  struct pair pair = {1.5, 3};
  struct big big = {{1, 2, 3, 4, 5}};
  SHOW_REAL(twice(""));
  SHOW_REAL(twice("ililililil", 1, 1LL << 40, (char)-3, 4LL, 5, 6LL, 7, 8LL, 9, -10LL));
  SHOW_REAL(twice("ddddddddddid", 1., 2.f, 3., 4., 5., 6., 7., 8., 9., 10., 11, 12.));
  SHOW_REAL(twice("iLspbLppppppd", 1, 2.5L, "four", pair, big, 3.L, pair, pair, pair, pair, pair, pair, .5));
  SHOW_REAL(OPAQUE(&after_many)(1, 2, 3, 4, 5, 6, 7, 8, 9, big, "idLl", 1, 2., 3.L, 4LL));
  format("%d %.1f %s %lld %.1Lf %c\n", 1, 2., "three", 4LL, 5.L, '6');
  SHOW(OPAQUE(&ignore)(7, 1., big));
}

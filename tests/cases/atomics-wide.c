// targets: x86_64
// flags: -mcx16
// Atomics of 16 bytes, whose instruction takes four fixed registers, also in a frame that needs a base pointer.
#include "support/case.h"

APART void change(__int128 *cell, int size) {
  _Alignas(64) volatile char aligned[64] = {7};
  volatile char dynamic[size];
  dynamic[0] = 9;
  __int128 expected = 1, wide = (__int128)size << 64 | -1ULL;
  SHOW(__atomic_compare_exchange_n(cell, &expected, wide, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  SHOW(__atomic_compare_exchange_n(cell, &expected, wide, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  SHOW(__atomic_add_fetch(cell, 1, __ATOMIC_SEQ_CST) >> 64);
  SHOW(__atomic_exchange_n(cell, ~wide, __ATOMIC_SEQ_CST) >> 64);
  SHOW(__atomic_load_n(cell, __ATOMIC_SEQ_CST) >> 64);
  __atomic_store_n(cell, aligned[0] + dynamic[0], __ATOMIC_SEQ_CST);
}

int main(void) {
  static __int128 cell = 5;
  change(&cell, OPAQUE(3));
  SHOW(cell);
}

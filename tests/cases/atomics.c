// Each atomic operation at each width and ordering, alone for its results and from several threads for its atomicity.
#include "support/case.h"
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 30000, STRICT = __ATOMIC_SEQ_CST };

#define ALONE(type, order) { \
    aligned_##type cells[3] = {1, 0x55, 1}, *cell = OPAQUE(&cells[1]), x = OPAQUE((type)0x8123456789ABCDEF), expected = 3; \
    SHOW(__atomic_fetch_add(cell, x, order)); SHOW(__atomic_sub_fetch(cell, 300, order)); SHOW(__atomic_fetch_or(cell, 0x18, order)); \
    SHOW(__atomic_fetch_and(cell, ~x, order)); SHOW(__atomic_xor_fetch(cell, x, order)); SHOW(__atomic_fetch_nand(cell, 0x7E, order)); \
    SHOW(__atomic_fetch_min(cell, x, order)); SHOW(__atomic_fetch_max(cell, 9, order)); SHOW(__atomic_exchange_n(cell, x, order)); \
    SHOW(__atomic_compare_exchange_n(cell, &expected, 5, 0, order, __ATOMIC_RELAXED)); SHOW(expected); \
    SHOW(__atomic_compare_exchange_n(cell, &expected, -5, 0, order, __ATOMIC_RELAXED)); SHOW(__sync_val_compare_and_swap(cell, -5, 1)); \
    SHOW(__atomic_sub_fetch(cell, 1, order) == 0); \
    __atomic_fetch_or(cell, x, order), __atomic_fetch_and(cell, -2, order), __atomic_fetch_sub(cell, x, order); \
    __atomic_thread_fence(order), __atomic_signal_fence(order); \
    SHOW(__atomic_load_n(cell, __ATOMIC_ACQUIRE)); __atomic_store_n(cell, x, __ATOMIC_RELEASE); SHOW(checksum(cells, sizeof cells)); \
  }

#define WIDTHS(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)
#define DEFINE(type) \
  typedef type __attribute__((aligned(sizeof(type)))) aligned_##type; \
  aligned_##type added_##type, swapped_##type, flipped_##type; \
  APART void alone_##type(void) { ALONE(type, __ATOMIC_RELAXED) ALONE(type, __ATOMIC_ACQ_REL) ALONE(type, STRICT) }
WIDTHS(DEFINE)

static _Atomic float single;
static _Atomic double twice;
static _Atomic uint64_t halves;
static char lock;
static int guarded;

static void *contend(void *unused) {
  for (unsigned round = 0; round < ROUNDS; round++) {
#define CONTEND(type) { \
    __atomic_fetch_add(&added_##type, (type)0x1F0000001, __ATOMIC_RELAXED); \
    __atomic_fetch_xor(&flipped_##type, round * 2654435761u, STRICT); \
    type seen = __atomic_load_n(&swapped_##type, __ATOMIC_RELAXED); \
    while (!__atomic_compare_exchange_n(&swapped_##type, &seen, seen + 3u, 1, STRICT, STRICT)) {} \
  }
    WIDTHS(CONTEND)
    single += 1, twice -= 0.5;
    halves = round * 0x100000001u;
    uint64_t whole = halves;
    REQUIRE(whole >> 32 == (uint32_t)whole);
    while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE)) sched_yield();
    guarded++;
    __atomic_clear(&lock, __ATOMIC_RELEASE);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++) REQUIRE(!pthread_create(&threads[index], 0, contend, 0));
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], 0);
#define REPORT(type) alone_##type(), SHOW(added_##type), SHOW(swapped_##type), SHOW(flipped_##type);
  WIDTHS(REPORT)
  SHOW_REAL(single), SHOW_REAL(twice), SHOW(guarded);
  char *pointer = 0;
  __atomic_exchange_n(OPAQUE(&pointer), "exchanged", STRICT);
  puts(pointer);
}

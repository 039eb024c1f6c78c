// Compresses mixed data in small and in large blocks, and expands it in both the fast and the frugal way.
#include "bzlib.h"
#include "workload.h"

static void round_trip(char *data, unsigned size, int block_size) {
  unsigned length = size + size / 50 + 600;
  char *packed = malloc(length), *expanded = malloc(size);
  REQUIRE(BZ2_bzBuffToBuffCompress(packed, &length, data, size, block_size, 0, 0) == BZ_OK);
  printf("blocks of %d: %u bytes, %08x\n", block_size, length, checksum(0, packed, length));
  for (int frugal = 0; frugal < 2; frugal++) {
    unsigned room = size;
    REQUIRE(BZ2_bzBuffToBuffDecompress(expanded, &room, packed, length, frugal, 0) == BZ_OK);
    REQUIRE(room == size && !memcmp(expanded, data, size));
  }
  free(packed), free(expanded);
}

int main(int count, char **arguments) {
  unsigned size = atoi(arguments[1]) * 80000;
  char *data = sample_data(size);
  round_trip(data, size, 1);
  round_trip(data, size, 5);
}

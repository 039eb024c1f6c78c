// Compresses mixed data with the fast, double-fast, greedy, lazy and optimal parsers, and decompresses it.
#include "workload.h"
#include "zstd.h"

// Packs `data` as frames of `frame` bytes each.
static void round_trip(const char *data, size_t size, size_t frame, int level) {
  ZSTD_CCtx *compressor = ZSTD_createCCtx();
  ZSTD_DCtx *decompressor = ZSTD_createDCtx();
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  size_t bound = ZSTD_compressBound(frame);
  char *packed = malloc(bound), *unpacked = malloc(frame);
  uint32_t sum = 0, total = 0;
  for (const char *in = data; in + frame <= data + size; in += frame) {
    size_t length = ZSTD_compress2(compressor, packed, bound, in, frame);
    REQUIRE(!ZSTD_isError(length));
    sum = checksum(sum, packed, length), total += length;
    for (int round = 0; round < 4; round++)
      REQUIRE(ZSTD_decompressDCtx(decompressor, unpacked, frame, packed, length) == frame);
    REQUIRE(!memcmp(unpacked, in, frame));
  }
  printf("level %d, frames of %zu: %u bytes, %08x\n", level, frame, total, sum);
  free(packed), free(unpacked), ZSTD_freeCCtx(compressor), ZSTD_freeDCtx(decompressor);
}

int main(int count, char **arguments) {
  size_t size = atoi(arguments[1]) * 300000;
  char *data = sample_data(size);
  round_trip(data, size, size / 3, -1);
  round_trip(data, size, size / 3, 1);
  round_trip(data, size, size / 3, 3);
  round_trip(data, size, 8192, 3);
  round_trip(data, size, size / 3, 5);
  round_trip(data, size / 2, size / 6, 9);
  round_trip(data, size / 10, 30000, 17);
}

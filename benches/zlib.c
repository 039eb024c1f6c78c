// Deflates mixed data with each kind of match finder, and inflates it in pieces.
#include "workload.h"
#include "zlib.h"

static void round_trip(char *data, size_t size, int level, int strategy, int gzip) {
  int window = gzip ? 31 : 15;
  z_stream stream = {0};
  REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, window, 8, strategy) == Z_OK);
  size_t bound = deflateBound(&stream, size);
  Bytef *packed = malloc(bound), piece[16384];
  stream.next_in = (Bytef *)data, stream.avail_in = size, stream.next_out = packed, stream.avail_out = bound;
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  unsigned length = stream.total_out;
  deflateEnd(&stream);
  printf("level %d, strategy %d: %u bytes, %08x\n", level, strategy, length, checksum(0, packed, length));

  for (int round = 0; round < 4; round++) {
    stream = (z_stream){.next_in = packed, .avail_in = length};
    REQUIRE(inflateInit2(&stream, window) == Z_OK);
    for (int status = Z_OK; status != Z_STREAM_END;) {
      size_t start = stream.total_out;
      stream.next_out = piece, stream.avail_out = sizeof piece;
      REQUIRE((status = inflate(&stream, Z_NO_FLUSH)) >= 0);
      REQUIRE(!memcmp(piece, data + start, stream.total_out - start));
    }
    REQUIRE(stream.total_out == size);
    inflateEnd(&stream);
  }
  free(packed);
}

int main(int count, char **arguments) {
  size_t size = atoi(arguments[1]) * 150000;
  char *data = sample_data(size);
  round_trip(data, size, 1, Z_DEFAULT_STRATEGY, 1);
  round_trip(data, size, 3, Z_DEFAULT_STRATEGY, 0);
  round_trip(data, size, 6, Z_DEFAULT_STRATEGY, 1);
  round_trip(data, size / 2, 9, Z_FILTERED, 0);
  round_trip(data, size, 6, Z_RLE, 0);
  round_trip(data, size, 6, Z_HUFFMAN_ONLY, 1);
}

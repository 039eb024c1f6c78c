// What the workloads share. Each takes its scale as the first argument, and prints a checksum for each phase.
// gcc compiles the workloads, so that only the library under them differs from build to build.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

static uint32_t random_state = 2463534242;

static inline uint32_t random_below(uint32_t bound) {
  random_state ^= random_state << 13;
  random_state ^= random_state >> 17;
  random_state ^= random_state << 5;
  return (uint64_t)random_state * bound >> 32;
}

// Small numbers are far more likely, as common words are.
static inline uint32_t skewed_below(uint32_t bound) { return random_below(random_below(random_below(bound) + 1) + 1); }

static inline uint32_t checksum(uint32_t sum, const void *data, size_t size) {
  const unsigned char *bytes = data;
  for (uint32_t word; size >= 4; bytes += 4, size -= 4) {
    memcpy(&word, bytes, 4);
    sum = (sum << 5 | sum >> 27) * 16777619 + word;
  }
  while (size--) sum = sum * 31 + *bytes++;
  return sum;
}

// Writes at most 12 letters that depend only on `number`, and returns their end.
static inline char *spell(char *out, uint32_t number) {
  uint32_t bits = (number + 1) * 2654435761u;
  for (int syllables = 1 + (number > 30) + number % 3; syllables--; bits >>= 8) {
    *out++ = "tnsrhldcmfpgwbvk"[bits & 15];
    *out++ = "eaoiueay"[bits >> 4 & 7];
    if (bits & 128) *out++ = "nrst"[bits & 3];
  }
  return out;
}

// Data to compress: stretches of prose, of log lines, of binary records and of earlier data.
static inline char *sample_data(size_t size) {
  char *data = malloc(size + 8192), *out = data;
  for (uint32_t serial = 0; out < data + size;) {
    uint32_t kind = random_below(8);
    for (char *end = out + 4096; out < end; serial++) {
      if (kind < 4) {
        out = spell(out, skewed_below(20000));
        *out++ = random_below(12) ? ' ' : '\n';
      } else if (kind < 6) {
        out = spell(stpcpy(out, "{\"method\": \"GET\", \"path\": \"/"), skewed_below(300));
        out = stpcpy(out, "\", \"time\": ");
        for (uint32_t digits = serial; digits; digits /= 10) *out++ = '0' + digits % 10;
        out = stpcpy(out, random_below(10) ? ", \"status\": 200}\n" : ", \"status\": 404}\n");
      } else if (kind < 7 || out < data + 256) {
        uint32_t record[4] = {serial, 0, 1000};
        record[3] = skewed_below(1 << 20);
        out = (char *)memcpy(out, record, sizeof record) + sizeof record;
      } else {
        size_t length = 8 + random_below(120);
        out = (char *)memcpy(out, data + random_below(out - data - 128), length) + length;
      }
    }
  }
  return data;
}

// Searches and rewrites text with patterns for each of the regex crate's engines.
#include "workload.h"

// In regex/lib.rs.
size_t regex_replace(const char *pattern, const char *replacement, const char *text, size_t size, char *out, size_t room);

int main(int count, char **arguments) {
  static const char *const rewrites[][2] = {
      {"status\": 404", "!"},
      {"tena|rostu|hyli|kudo|mave|geni", "<$0>"},
      {"(?i)\\b[a-h]\\w+ST?\\b", ""},
      {"\"path\": \"(?<path>/[a-z]*)\", \"time\": (\\d+)", "$2 $path"},
      {"(?m)^(\\p{L}+) (\\p{L}+) (.*?)([aeiou]{1,2}[^aeiou\\s])$", "$4 $3 $2 $1"},
      {"[aeiou][a-z]{11}[nrst] ", "#"},
  };
  int scale = atoi(arguments[1]);
  size_t size = 1000000, room = 2 * size;
  char *out = malloc(room);
  uint32_t sums[6] = {0};
  for (int round = 0; round < scale; round++) {
    char *data = sample_data(size);
    for (int index = 0; index < 6; index++) {
      size_t length = regex_replace(rewrites[index][0], rewrites[index][1], data, size, out, room);
      sums[index] = checksum(sums[index], out, length);
    }
    free(data);
  }
  for (int index = 0; index < 6; index++) printf("%s: %08x\n", rewrites[index][0], sums[index]);
}

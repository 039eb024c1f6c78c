// Calls each function of a generated module on all pairs of edge operands, and prints a checksum for each.
// Given a function's name, it prints each of that function's operands and results.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef union { _Alignas(32) uint32_t words[8]; float single; double twice; long double extended;
#ifdef __SIZEOF_FLOAT128__
  __float128 quad;
#endif
} Slot;

// A function fills slots and returns how many. The list ends with a null name.
extern const struct { const char *name; int (*run)(Slot *, Slot *, Slot *, Slot *results); } operations[];
extern const int operand_bits, operands_are_floats;

static Slot operands[80], results[256];
static int operand_count;

static uint32_t random_word(void) {
  static uint64_t state = 1;
  return (state = state * 6364136223846793005u + 1442695040888963407u) >> 32;
}

// Adds `fill` with the bits from `low` up to `high` flipped. The bits above the operand's width are random.
static void add_integer(uint32_t fill, int low, int high) {
  Slot *slot = &operands[operand_count++];
  for (int bit = 0; bit < 256; bit++) {
    uint32_t value = bit >= operand_bits ? random_word() : fill >> bit % 32 ^ (low <= bit && bit < high);
    slot->words[bit / 32] |= (value & 1) << bit % 32;
  }
}

static void add_integers(void) {
  int top = operand_bits, half = top / 2;
  int runs[][2] = {{0, 0}, {0, 1}, {1, 2}, {0, 3}, {3, 5}, {7, 8}, {31, 32}, {32, 33}, {0, 64}, {64, 65}, {0, half},
                   {half, half + 1}, {top - 1, top}, {1, top - 1}, {top - 2, top - 1}};
  for (int run = 0; run < sizeof runs / sizeof *runs; run++)
    add_integer(0, runs[run][0], runs[run][1]), add_integer(-1, runs[run][0], runs[run][1]);
  for (int round = 0; round < 6; round++) add_integer(random_word(), round, round * 40);
}

#ifdef __arm__
// llc's code calls this, which gcc's runtime has under another name.
__attribute__((pcs("aapcs"))) uint16_t __gnu_d2h_ieee(double);
__attribute__((pcs("aapcs"))) uint16_t __aeabi_d2h(double a) { return __gnu_d2h_ieee(a); }
#endif

static void add_halves(void) {
  static const uint16_t values[] = {0,      1,      3,      0x3FF,  0x400,  0x401,  0x1001, 0x2E66, 0x37FF, 0x3800, 0x3C00, 0x3C01, 0x3E00,
                                    0x4100, 0x4200, 0x57FE, 0x5BFC, 0x6401, 0x6801, 0x7800, 0x7BFE, 0x7BFF, 0x7C00, 0x7E00};
  for (int index = 0; index < 2 * sizeof values / sizeof *values; index++)
    operands[operand_count++].words[0] = values[index / 2] | index % 2 << 15;
}

static void add_floats(void) {
  static const long double values[] = {
      0x1.002000001p0L, 0x1.006p0, 0x1.0000002p-25L, 0x1.8p-24, 65519.99L, 65520,
      0, 0.1L, 0.49999999999999994, 0.5, 1, 1.5, 2.5, 3, 127.9, 255.5, 40000, 0x1p23 + 1, 0x1p31 - 1, 0x1p31, 0x1p32 - 256,
      0x1p52 + 1, 0x1.000001p60, 0x1p63, 0x1.fffffep63, 0x1.8p100, FLT_TRUE_MIN, FLT_MAX, DBL_TRUE_MIN, DBL_MAX, INFINITY, NAN};
  for (int index = 0; index < 2 * sizeof values / sizeof *values; index++) {
    long double value = index % 2 ? -values[index / 2] : values[index / 2];
    Slot *slot = &operands[operand_count++];
    if (operand_bits == 32) slot->single = value;
    else if (operand_bits == 64) slot->twice = value;
#ifdef __SIZEOF_FLOAT128__
    else if (operand_bits == 128) slot->quad = value;
#endif
    else slot->extended = value;
  }
}

static void show(const Slot *slots, int count, const char *end) {
  for (; count--; slots++) {
    int word = 7;
    while (word && !slots->words[word]) word--;
    for (putchar(' '); word >= 0; word--) printf("%08x", slots->words[word]);
  }
  fputs(end, stdout);
}

int main(int count, char **arguments) {
  !operands_are_floats ? add_integers() : operand_bits == 16 ? add_halves() : add_floats();
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (int index = 0; operations[index].name; index++) {
    if (count > 1 && strcmp(arguments[1], operations[index].name)) continue;
    uint32_t sum = 0;
    for (int left = 0; left < operand_count; left++)
      for (int right = 0; right < operand_count; right++) {
        Slot in[] = {operands[left], operands[right], operands[(left * 7 + right * 3 + 1) % operand_count]};
        int filled = operations[index].run(in, in + 1, in + 2, results);
        for (int slot = 0; slot < filled; slot++)
          for (int word = 0; word < 8; word++) sum = (sum << 7 | sum >> 25) * 16777619 + results[slot].words[word] + 1;
        if (count > 1) show(in, 3, " ->"), show(results, filled, "\n");
        memset(results, 0, filled * sizeof(Slot));
      }
    printf("%s %08x\n", operations[index].name, sum);
  }
}

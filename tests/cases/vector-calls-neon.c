// The same calls with NEON.
// targets: armv7a
// registers: all
// flags: -mfpu=neon
#include "vector-calls.c"

// The same calls with NEON.
// targets: armv7a
// flags: -mfpu=neon
#include "vector-calls.c"

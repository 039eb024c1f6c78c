// The same loops with NEON.
// targets: armv7a
// registers: all
// flags: -mfpu=neon -fvectorize -fslp-vectorize
#include "vector-loops.c"

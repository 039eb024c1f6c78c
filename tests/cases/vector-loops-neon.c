// The same loops with NEON.
// targets: armv7a
// flags: -mfpu=neon -fvectorize -fslp-vectorize
#include "vector-loops.c"

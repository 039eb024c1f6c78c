// The same loops with SSE4.2.
// targets: x86_64 i686
// flags: -msse4.2 -fvectorize -fslp-vectorize
#include "vector-loops.c"

#define PEER
#include "vector-calls-avx.c"

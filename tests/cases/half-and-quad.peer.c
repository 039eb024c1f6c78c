#include "half-and-quad.c"

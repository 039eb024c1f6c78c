#include "conventions-x86-32.c"

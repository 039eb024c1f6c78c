[[gnu::noipa]] inline int twice(int n) { return 2 * n; }
inline int &counter() { static int count; return count; }
extern "C" int from_peer() { return twice(counter()); }
extern "C" int elsewhere() { return 1000; }

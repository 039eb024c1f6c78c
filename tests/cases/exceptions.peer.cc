#include <cstdio>
int run();
struct Guard { ~Guard() { std::printf("~peer "); } };
int through_peer(int (*action)(int), int n) { Guard guard; return action(n); }
void peer_throws(int n) { throw double(n); }
int main() { return run(); }

// The start of a file of generated signatures. The peer's side has `main`, which makes each call in a process of its
// own, since a call between compilers that disagree can crash.
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define PACKED __attribute__((packed))
#define CHECK(condition) if (!(condition)) _exit(1)

#ifdef PEER
#define SELF(name) peer_##name
#define OTHER(name) our_##name

static void try(const char *name, void (*caller)(void)) {
  if (!fork()) setrlimit(RLIMIT_CORE, &(struct rlimit){0}), caller(), _exit(0);
  int status;
  wait(&status);
  printf("%s: the sides %s\n", name, status ? "disagree" : "match");
}

#define TRY(n) void our_caller##n(void); try("our_caller" #n, our_caller##n), try("peer_caller" #n, peer_caller##n);
#define MAIN int main(void) { SIGNATURES(TRY) }
#else
#define SELF(name) our_##name
#define OTHER(name) peer_##name
#define MAIN
#endif

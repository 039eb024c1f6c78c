// Runs every trial in the file `trials`, and leaves there what each did.

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { NOT_RUN, STARTED, RETURNED, LOST_BYSTANDER, SIGNALLED };
enum { BYSTANDERS_FROM = 512, BYSTANDERS_TO = 1024, BYSTANDER_BYTES = 512 };

struct trial {
  uint32_t outcome, function, size, bystander_bytes;
  unsigned char area[];
};

extern void (*cases[])(unsigned char *);

static _Alignas(64) unsigned char area[BYSTANDERS_TO + BYSTANDER_BYTES];
static struct trial *volatile trial, *volatile at_last_tick, *end;
static sigjmp_buf recovery;

// A trial that spans two ticks hangs, and ends the program.
static void on_signal(int number) {
  if (number == SIGVTALRM && trial != at_last_tick) {
    at_last_tick = trial;
    return;
  }
  trial->outcome = SIGNALLED + number;
  if (number == SIGVTALRM) _exit(0);
  siglongjmp(recovery, 1);
}

static void run(void) {
  memcpy(area, trial->area, trial->size);
  memset(area + BYSTANDERS_TO, 0, BYSTANDER_BYTES);
  trial->outcome = STARTED;
  cases[trial->function](area);
  memcpy(trial->area, area, trial->size);
  trial->outcome = memcmp(area + BYSTANDERS_FROM, area + BYSTANDERS_TO, trial->bystander_bytes) ? LOST_BYSTANDER : RETURNED;
}

int main(void) {
  int file = open("trials", O_RDWR);
  off_t size = lseek(file, 0, SEEK_END);
  trial = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (trial == MAP_FAILED) return 1;
  end = (struct trial *)((char *)trial + size);
  for (uint32_t n = 0, bits = 1; n < BYSTANDER_BYTES; n++) area[BYSTANDERS_FROM + n] = (bits = bits * 69069 + 1) >> 24;

  static char stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
  int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGVTALRM};
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
  for (unsigned n = 0; n < sizeof signals / sizeof *signals; n++) sigaction(signals[n], &action, 0);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{1, 0}, {1, 0}}, 0);

  for (; trial < end; trial = (struct trial *)(trial->area + trial->size))
    if (!sigsetjmp(recovery, 0)) run();
  return 0;
}

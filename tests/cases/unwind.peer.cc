#include <cstdio>
extern "C" int through_frames(int (*)(int), int), frames_between();
static volatile int one = 1;
static int raise(int n) { throw n; }
int main() {
  int a = one + 1, b = one + 2, c = one + 3, d = one + 4, e = one + 5, frames = frames_between();
  double x = one + 6, y = one + 7;
  try {
    through_frames(raise, 42);
  } catch (int thrown) {
    std::printf("%d %d %d %d %d %d %g %g\n", thrown, a, b, c, d, e, x, y);
    return frames != 5;
  }
  return 2;
}

// Runs each floating-point kernel for about as long as the others.
#include "kernels.h"
#include "workload.h"

enum { N = 100, CELLS = N * N, POINTS = 1024, BODIES = 100, SPHERES = 24, PER_ROW = 12 };

static double a[CELLS], b[CELLS], c[CELLS];
static float picture[CELLS], result[CELLS];

static double fraction(void) { return random_below(1 << 16) / 65536.0; }

static Point random_point(void) {
  Point point;
  point.x = fraction(), point.y = fraction(), point.z = fraction();
  return point;
}

#define PHASE(rounds, output, ...)                                   \
  do {                                                               \
    for (int round = 0; round < scale * rounds; round++) __VA_ARGS__; \
    printf("%08x\n", checksum(0, output, sizeof output));            \
  } while (0)

int main(int count, char **arguments) {
  int scale = atoi(arguments[1]);
  static int row_starts[CELLS / PER_ROW + 1], columns[CELLS];
  static unsigned char shades[CELLS];
  static Complex points[POINTS], roots[POINTS / 2] = {{1, 0}};
  static Point cloud[POINTS], centres[SPHERES];
  static Sphere spheres[SPHERES];
  static Body bodies[BODIES];
  double state[3] = {1, 1, 1};
  float weights[25];
  for (int i = 0; i < CELLS; i++) picture[i] = a[i] = fraction(), b[i] = fraction(), columns[i] = random_below(CELLS);
  for (int i = 0; i < N; i++) b[i * N + i] += N;
  for (int i = 0; i <= CELLS / PER_ROW; i++) row_starts[i] = i * PER_ROW;
  for (int i = 0; i < 25; i++) weights[i] = fraction() / 8;
  for (int i = 0; i < POINTS; i++) points[i].real = fraction(), cloud[i] = random_point();
  for (int i = 1; i < POINTS / 2; i++) {
    const double cosine = 0.9999811752826011, sine = 0.006135884649154475;
    Complex last = roots[i - 1];
    roots[i] = (Complex){last.real * cosine - last.imaginary * sine, last.real * sine + last.imaginary * cosine};
  }
  for (int i = 0; i < SPHERES; i++) spheres[i] = (Sphere){centres[i] = random_point(), 0.1f, 0.25f + i / 48.0f};
  for (int i = 0; i < BODIES; i++) bodies[i] = (Body){{a[3 * i], a[3 * i + 1], a[3 * i + 2]}, {0}, 0.5 + fraction()};

  PHASE(3, c, multiply(N, a, b, c));
  PHASE(16, c, eliminate(N, memcpy(c, a, sizeof c)));
  PHASE(16, c, factor_symmetric(N, memcpy(c, b, sizeof c)));
  PHASE(5, c, covariance(N, a, c));
  PHASE(300, c, multiply_sparse(CELLS / PER_ROW, row_starts, columns, a, b, c));
  PHASE(200, c, diffuse(N, b, c), diffuse(N, c, b));
  PHASE(150, b, relax(N, b));
  PHASE(40, result, blur(N, picture, weights, result));
  PHASE(200, points, transform(POINTS, points, roots));
  PHASE(80, bodies, attract(BODIES, bodies, 1e-4));
  PHASE(2, shades, mandelbrot(N, 200, shades));
  PHASE(2, result, render(N, SPHERES, spheres, result));
  PHASE(50, state, integrate(state, 1000, 1e-3));
  PHASE(50, centres, cluster(POINTS, cloud, SPHERES, centres));
}

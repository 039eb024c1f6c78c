// Simulation and geometry.
#include <math.h>

#include "kernels.h"

void attract(int count, Body *bodies, double step) {
  for (Body *a = bodies; a < bodies + count; a++)
    for (Body *b = a + 1; b < bodies + count; b++) {
      double apart[3], square = 0.01;
      for (int axis = 0; axis < 3; axis++) {
        apart[axis] = a->position[axis] - b->position[axis];
        square += apart[axis] * apart[axis];
      }
      double pull = step / (square * sqrt(square));
      for (int axis = 0; axis < 3; axis++) {
        a->velocity[axis] -= apart[axis] * b->mass * pull;
        b->velocity[axis] += apart[axis] * a->mass * pull;
      }
    }
  for (int i = 0; i < count; i++)
    for (int axis = 0; axis < 3; axis++) bodies[i].position[axis] += step * bodies[i].velocity[axis];
}

void mandelbrot(int n, int rounds, unsigned char *image) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) {
      double real = 2.5 * column / n - 2, imaginary = 2.5 * row / n - 1.25, x = 0, y = 0;
      int round = 0;
      for (; round < rounds && x * x + y * y <= 4; round++) {
        double next = x * x - y * y + real;
        y = 2 * x * y + imaginary, x = next;
      }
      *image++ = round;
    }
}

static float dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Point along(Point a, Point b, float times) { return (Point){a.x + b.x * times, a.y + b.y * times, a.z + b.z * times}; }
static Point unit(Point a) { return along((Point){0, 0, 0}, a, 1 / sqrtf(dot(a, a))); }

static float trace(Point origin, Point direction, int count, const Sphere *spheres, int bounces) {
  const Sphere *nearest = 0;
  float distance = 1e9f;
  for (const Sphere *sphere = spheres; sphere < spheres + count; sphere++) {
    Point towards = along(sphere->centre, origin, -1);
    float middle = dot(towards, direction);
    float square = middle * middle - dot(towards, towards) + sphere->radius * sphere->radius;
    if (square < 0) continue;
    float entry = middle - sqrtf(square);
    if (entry > 1e-3f && entry < distance) distance = entry, nearest = sphere;
  }
  if (!nearest) return 0.5f + 0.5f * direction.y;
  Point hit = along(origin, direction, distance), normal = unit(along(hit, nearest->centre, -1));
  float light = nearest->brightness * fmaxf(0, dot(normal, (Point){0.6f, 0.8f, 0}));
  if (!bounces) return light;
  return light + 0.5f * trace(hit, along(direction, normal, -2 * dot(direction, normal)), count, spheres, bounces - 1);
}

void render(int n, int count, const Sphere *spheres, float *image) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++)
      *image++ = trace((Point){0.5f, 0.5f, -1}, unit((Point){column - n / 2, row - n / 2, n}), count, spheres, 3);
}

static void lorenz(const double at[3], const double towards[3], double step, double slope[3]) {
  double x = at[0] + step * towards[0], y = at[1] + step * towards[1], z = at[2] + step * towards[2];
  slope[0] = 10 * (y - x), slope[1] = x * (28 - z) - y, slope[2] = x * y - 8.0 / 3 * z;
}

// Lorenz's system, by the classic method of Runge and Kutta.
void integrate(double state[3], int steps, double step) {
  while (steps--) {
    double a[3], b[3], c[3], d[3];
    lorenz(state, state, 0, a), lorenz(state, a, step / 2, b), lorenz(state, b, step / 2, c), lorenz(state, c, step, d);
    for (int axis = 0; axis < 3; axis++) state[axis] += step / 6 * (a[axis] + 2 * (b[axis] + c[axis]) + d[axis]);
  }
}

// One pass of k-means, in which each point draws its nearest centre a little closer.
void cluster(int count, const Point *points, int groups, Point *centres) {
  for (int i = 0; i < count; i++) {
    int nearest = 0;
    float least = INFINITY;
    for (int group = 0; group < groups; group++) {
      Point apart = along(points[i], centres[group], -1);
      if (dot(apart, apart) < least) least = dot(apart, apart), nearest = group;
    }
    centres[nearest] = along(centres[nearest], along(points[i], centres[nearest], -1), 0.01f);
  }
}

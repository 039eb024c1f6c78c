// Stencils and signals.
#include "kernels.h"

void diffuse(int n, const double *from, double *to) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      int at = i * n + j;
      to[at] = 0.2 * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
    }
}

// One sweep of successive over-relaxation, over the red cells and then the black ones.
void relax(int n, double *grid) {
  for (int colour = 0; colour < 2; colour++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2) {
        double around = grid[(i - 1) * n + j] + grid[(i + 1) * n + j] + grid[i * n + j - 1] + grid[i * n + j + 1];
        grid[i * n + j] += 1.25 * (around / 4 - grid[i * n + j]);
      }
}

void blur(int n, const float *image, const float weights[25], float *result) {
  for (int y = 0; y < n - 4; y++)
    for (int x = 0; x < n - 4; x++) {
      float sum = 0;
      for (int down = 0; down < 5; down++)
        for (int right = 0; right < 5; right++) sum += weights[5 * down + right] * image[(y + down) * n + x + right];
      result[y * n + x] = sum < 0 ? 0 : sum > 1 ? 1 : sum;
    }
}

// The Fourier transform of a power of two of points, scaled to keep their energy.
void transform(int count, Complex *points, const Complex *roots) {
  for (int i = 1, j = 0; i < count; i++) {
    int bit = count >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    if (i < (j ^= bit)) {
      Complex kept = points[i];
      points[i] = points[j], points[j] = kept;
    }
  }
  const double scale = 0.7071067811865476;
  for (int half = 1; half < count; half *= 2)
    for (int start = 0; start < count; start += 2 * half)
      for (int k = 0; k < half; k++) {
        Complex root = roots[k * (count / 2 / half)], even = points[start + k], odd = points[start + k + half];
        double real = odd.real * root.real - odd.imaginary * root.imaginary;
        double imaginary = odd.real * root.imaginary + odd.imaginary * root.real;
        points[start + k] = (Complex){scale * (even.real + real), scale * (even.imaginary + imaginary)};
        points[start + k + half] = (Complex){scale * (even.real - real), scale * (even.imaginary - imaginary)};
      }
}

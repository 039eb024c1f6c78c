// Dense and sparse linear algebra.
#include <math.h>

#include "kernels.h"

void multiply(int n, const double *a, const double *b, double *product) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      product[i * n + j] = sum;
    }
}

// Gaussian elimination with row pivots.
void eliminate(int n, double *a) {
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k + 1; i < n; i++)
      if (fabs(a[i * n + k]) > fabs(a[pivot * n + k])) pivot = i;
    for (int j = 0; j < n; j++) {
      double kept = a[k * n + j];
      a[k * n + j] = a[pivot * n + j], a[pivot * n + j] = kept;
    }
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * n + k] /= a[k * n + k];
      for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
  }
}

// Cholesky's factor, in the lower triangle.
void factor_symmetric(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      for (int k = 0; k < j; k++) a[i * n + j] -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = i == j ? sqrt(a[i * n + i]) : a[i * n + j] / a[j * n + j];
    }
}

void covariance(int n, double *data, double *result) {
  for (int j = 0; j < n; j++) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += data[i * n + j];
    for (int i = 0; i < n; i++) data[i * n + j] -= sum / n;
  }
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      result[i * n + j] = 0;
      for (int k = 0; k < n; k++) result[i * n + j] += data[k * n + i] * data[k * n + j];
      result[j * n + i] = result[i * n + j] /= n - 1;
    }
}

void multiply_sparse(int n, const int *row_starts, const int *columns, const double *entries, const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = row_starts[i]; k < row_starts[i + 1]; k++) sum += entries[k] * x[columns[k]];
    y[i] = sum;
  }
}

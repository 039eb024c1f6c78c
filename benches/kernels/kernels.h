// Floating-point kernels. Matrices are square, of order n, and stored row by row.
typedef struct { double position[3], velocity[3], mass; } Body;
typedef struct { double real, imaginary; } Complex;
typedef struct { float x, y, z; } Point;
typedef struct { Point centre; float radius, brightness; } Sphere;

void multiply(int n, const double *a, const double *b, double *product);
void eliminate(int n, double *a);
void factor_symmetric(int n, double *a);
void covariance(int n, double *data, double *result);
void multiply_sparse(int n, const int *row_starts, const int *columns, const double *entries, const double *x, double *y);

void diffuse(int n, const double *from, double *to);
void relax(int n, double *grid);
void blur(int n, const float *image, const float weights[25], float *result);
void transform(int count, Complex *points, const Complex *roots);

void attract(int count, Body *bodies, double step);
void mandelbrot(int n, int rounds, unsigned char *image);
void render(int n, int count, const Sphere *spheres, float *image);
void integrate(double state[3], int steps, double step);
void cluster(int count, const Point *points, int groups, Point *centres);

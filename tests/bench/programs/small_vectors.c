/* small_vectors DIMENSION: particles moved through the tiny helpers of a vector library, which also serve whole arrays.
 */
#include <stdio.h>
#include <stdlib.h>

enum {
    PARTICLES = 300,
    STEPS = 20
};

static inline void subtract(int n, const double *a, const double *b, double *difference)
{
    for (int i = 0; i < n; i++) {
        difference[i] = a[i] - b[i];
    }
}

static inline double dot(int n, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

void add_scaled(int n, double factor, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        y[i] += factor * x[i];
    }
}

static void attract(int dimension, const double *first, const double *second, double *velocity)
{
    double apart[8];
    subtract(dimension, second, first, apart);
    add_scaled(dimension, 1e-3 / (1 + dot(dimension, apart, apart)), apart, velocity);
}

int main(int argc, char **argv)
{
    const int dimension = argc > 1 ? atoi(argv[1]) % 9 : 3;
    double *const positions = calloc(PARTICLES, dimension * sizeof *positions);
    double *const velocities = calloc(PARTICLES, dimension * sizeof *velocities);
    for (int i = 0; i < PARTICLES * dimension; i++) {
        positions[i] = i % 17;
    }
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < PARTICLES; i++) {
            for (int j = 0; j < PARTICLES; j++) {
                attract(dimension, &positions[i * dimension], &positions[j * dimension], &velocities[i * dimension]);
            }
        }
        add_scaled(PARTICLES * dimension, 0.01, velocities, positions);
    }
    printf("%g\n", dot(PARTICLES * dimension, positions, positions));
    return 0;
}

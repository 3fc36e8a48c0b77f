/* Solves a dense linear system by LU factorisation, on one core and without MPI. The matrix is diagonally dominant, so
 * it needs no pivoting, and the right-hand side is made from a known solution.
 *
 * Usage: lu [ORDER]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double known_solution(size_t i)
{
    return 1.0 + (double)(i % 7);
}

static void fill(size_t n, double *matrix, double *right_side)
{
    for (size_t i = 0; i < n; i++) {
        double sum = (double)n * known_solution(i);
        for (size_t j = 0; j < n; j++) {
            matrix[i * n + j] = 1.0 / (double)(1 + i + 2 * j);
            sum += matrix[i * n + j] * known_solution(j);
        }
        matrix[i * n + i] += (double)n;
        right_side[i] = sum;
    }
}

/* Leaves U on and above the diagonal, and L without its unit diagonal below. */
static void factorise(size_t n, double *matrix)
{
    for (size_t k = 0; k < n; k++) {
        for (size_t i = k + 1; i < n; i++) {
            const double factor = matrix[i * n + k] / matrix[k * n + k];
            matrix[i * n + k] = factor;
            for (size_t j = k + 1; j < n; j++) {
                matrix[i * n + j] -= factor * matrix[k * n + j];
            }
        }
    }
}

/* Turns the right-hand side in `x` into the solution. */
static void substitute(size_t n, const double *factors, double *x)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            x[i] -= factors[i * n + j] * x[j];
        }
    }
    for (size_t i = n; i-- > 0;) {
        for (size_t j = i + 1; j < n; j++) {
            x[i] -= factors[i * n + j] * x[j];
        }
        x[i] /= factors[i * n + i];
    }
}

int main(int argc, char **argv)
{
    const double start = now();
    const int order = argc > 1 ? atoi(argv[1]) : 2600;
    if (order < 1) {
        fprintf(stderr, "usage: lu [ORDER]\n");
        return 2;
    }
    const size_t n = order;
    double *matrix = malloc(n * n * sizeof *matrix);
    double *x = malloc(n * sizeof *x);
    if (!matrix || !x) {
        fprintf(stderr, "lu: out of memory\n");
        exit(1);
    }

    fill(n, matrix, x);
    factorise(n, matrix);
    substitute(n, matrix, x);

    double error = 0;
    for (size_t i = 0; i < n; i++) {
        error += fabs(x[i] - known_solution(i)) / order;
    }
    free(matrix);
    free(x);
    if (!(error < 1e-10)) {
        fprintf(stderr, "lu: wrong result, error %g\n", error);
        return 1;
    }
    printf("lu: order %d, error %.1e\n", order, error);
    fprintf(stderr, "time: %.6f s\n", now() - start);
    return 0;
}

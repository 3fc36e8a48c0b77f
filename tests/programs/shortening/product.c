/* product ORDER: a nest of three loops, in a function that is inlined. */
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, double factor, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            c[i * n + j] *= factor;
        }
        for (int k = 0; k < n; k++) {
            for (int j = 0; j < n; j++) {
                c[i * n + j] += factor * a[i * n + k] * b[k * n + j];
            }
        }
    }
}

int main(int argc, char **argv)
{
    const int n = argc > 1 ? atoi(argv[1]) : 1;
    double *const a = calloc((size_t)n * n, sizeof *a);
    double *const b = calloc((size_t)n * n, sizeof *b);
    double *const c = calloc((size_t)n * n, sizeof *c);
    multiply(n, argc, a, b, c);
    printf("%g\n", c[n]);
    free(a);
    free(b);
    free(c);
    return 0;
}

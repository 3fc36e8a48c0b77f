/* product ORDER: a nest of three loops with many live variables, in a function that is inlined. */
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, int width, int first, int stride, const double *lower, const double *panel, double *product)
{
    for (int i = first; i < n; i += stride) {
        for (int k = 0; k <= i; k++) {
            for (int j = 0; j < width; j++) {
                product[(size_t)(i / stride) * n + j] +=
                    lower[(size_t)(i / stride) * n + k] * panel[(size_t)k * width + j];
            }
        }
    }
}

int main(int argc, char **argv)
{
    const int n = argc > 1 ? atoi(argv[1]) : 1;
    double *const lower = calloc((size_t)n * n, sizeof *lower);
    double *const panel = calloc((size_t)n * n, sizeof *panel);
    double *const product = calloc((size_t)n * n, sizeof *product);
    for (int part = 1; part < argc; part++) {
        multiply(n, n / (argc - 1), argc - 2, argc - 1, lower, panel, product);
        printf("%g\n", product[n]);
    }
    free(lower);
    free(panel);
    free(product);
    return 0;
}

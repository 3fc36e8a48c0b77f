/* Loops of known cost on a machine whose operations are given: shapes SHAPE ELEMENTS PASSES */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        return 2;
    }
    const long n = atol(argv[2]);
    const int passes = atoi(argv[3]);
    double *const x = calloc(n, sizeof *x);
    double *const y = calloc(n, sizeof *y);
    double sum = 0;
    for (int pass = 0; pass < passes; pass++) {
        if (argv[1][0] == 's') {
            for (long i = 0; i < n; i++) {
                sum += x[i];
            }
        } else if (argv[1][0] == 'd') {
            for (long i = 0; i < n; i++) {
                y[i] = 1 / x[i];
            }
        } else if (argv[1][0] == 'r') {
            for (long i = 1; i < n; i++) {
                y[i] = x[i] / y[i - 1];
            }
        } else {
            for (long column = 0; column < 1000; column++) {
                for (long i = column; i < n; i += 1000) {
                    y[i] = sum;
                }
            }
        }
    }
    printf("%g\n", sum + y[0]);
    free(x);
    free(y);
    return 0;
}

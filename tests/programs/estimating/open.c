/* What a source cannot tell. A comment names each, for the test to find its line. */
#include <stdio.h>
#include <stdlib.h>

void library_solver(double *x);

int main(int argc, char **argv)
{
    FILE *const input = argc == 2 ? fopen(argv[1], "r") : NULL;
    int cells;
    if (!input || fscanf(input, "%d", &cells) != 1) {
        return 1;
    }
    double *const x = malloc(cells * sizeof *x);
    for (int i = 0; i < cells; i++) { /* read */
        x[i] = drand48();
    }
    double change = 1;
    while (change > 1e-6) { /* converges */
        change = 0;
        for (int i = 1; i < cells; i++) { /* relaxes */
            change += x[i] - x[i - 1];
            x[i] = x[i - 1];
        }
    }
    for (int i = 0; i < cells; i++) {
        if (!(x[i] > 0.25)) {               /* chooses */
            for (int j = 0; j < 100; j++) { /* chosen */
                x[i] *= x[i];
            }
        }
    }
    for (int i = 0; i < 1000000 && x[0] < 5; i++) { /* bounded */
        x[0] += x[1];
    }
    library_solver(x); /* calls */
    printf("%g\n", x[0]);
    free(x);
    return 0;
}

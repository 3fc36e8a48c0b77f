/* memory_state ROWS: a slow loop writes one number to each of ROWS fresh pages, in the first half of an array. */
#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 512
};

int main(int argc, char **argv)
{
    const size_t rows = argc > 1 ? (size_t)atol(argv[1]) : 1;
    double *const table = malloc(2 * rows * WIDTH * sizeof *table);
    for (size_t row = 0; row < rows; row++) {
        double sum = (double)row;
        for (int term = 1; term < 100000; term++) {
            sum = sum / 3 + 1;
        }
        table[row * WIDTH] = sum;
    }
    printf("%g\n", table[0]);
    free(table);
    return 0;
}

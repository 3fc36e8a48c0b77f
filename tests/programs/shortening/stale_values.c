/* stale_values VALUE: a loop that is called often computes with VALUE, which may be denormal or infinite. */
#include <stdio.h>
#include <stdlib.h>

enum {
    SIZE = 20000
};

static double data[SIZE];

int main(int argc, char **argv)
{
    const double value = argc > 1 ? atof(argv[1]) : 1;
    for (int step = 0; step < 20000; step++) {
        for (int i = 0; i < SIZE; i++) {
            data[i] = data[i] / 2 + (i % 1000 ? 1 : value * (i + 1) - value);
        }
    }
    printf("%g\n", data[1]);
    return 0;
}

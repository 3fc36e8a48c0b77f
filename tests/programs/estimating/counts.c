/* Loops whose counts have closed forms. A comment names each, for the test to find its line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SWEEPS
#define SWEEPS 50
#endif
#define TILE 32

typedef struct {
    int order;
    int step;
    double **rows;
} problem;

static void read_options(int argc, char **argv, problem *work)
{
    work->order = 300;
    work->step = 7;
    for (int letter; (letter = getopt(argc, argv, "vn:s:")) != -1;) {
        if (letter == 'n') {
            work->order = atoi(optarg);
        } else if (letter == 's') {
            work->step = atoi(optarg);
        } else if (letter != 'v') {
            exit(2);
        }
    }
}

static double pyramid(const problem *work)
{
    double sum = 0;
    for (int i = 0; i < work->order; i++) {
        for (int j = 0; j <= i; j++) {  /* triangle */
            for (int k = j; k-- > 0;) { /* pyramid */
                sum += work->rows[i][k] * work->rows[j][k];
            }
        }
    }
    return sum;
}

static void tiles(int n, double **rows)
{
    for (int tile = 0; tile < n; tile += TILE) {
        for (int i = tile; i < n && i < tile + TILE; i++) {
            for (double *at = rows[i]; at != rows[i] + n; at++) { /* tiles */
                *at = *at / 3 + 1;
            }
        }
    }
}

/* The iterations of the inner loop are those of a count, but no test shows it. */
static double escapes(int n)
{
    double sum = 0;
    for (int i = 0; i < 1000 * n; i++) {
        for (double x = i % 64; x > 0.5; x -= 1) { /* escapes */
            sum += x;
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    problem work;
    read_options(argc, argv, &work);
    const int n = work.order;
    work.rows = malloc(n * sizeof *work.rows);
    for (int i = 0; i < n; i++) {
        work.rows[i] = calloc(n, sizeof **work.rows);
    }
    double sum = 0;
    for (int sweep = 1; sweep < SWEEPS - 1; sweep++) {
        for (int i = 0; i < n; i += work.step) { /* strided */
            sum += work.rows[0][i];
        }
        if (sweep % 10 == 0) {
            for (int i = 0; i < n; i++) { /* tenth */
                work.rows[1][i] += sum;
            }
        }
    }
    for (int width = n; width > 1; width /= 2) {
        for (int i = 0; i < width; i++) { /* halving */
            work.rows[2][i] += 1;
        }
    }
    tiles(n, work.rows);
    printf("%g\n", sum + pyramid(&work) + escapes(n));
    return 0;
}

#include "common/probes/core_speed.h"

#include "common/base/measuring.h"

#include <math.h>

enum {
    ORDER = 32, /* three such matrices fit in any first-level cache */
    PRODUCTS = 8,
    TRIALS = 32
};

typedef struct {
    double at[ORDER][ORDER];
} matrix;

static void add_product(const matrix *restrict a, const matrix *restrict b, matrix *restrict sum)
{
    for (int i = 0; i < ORDER; i++) {
        for (int k = 0; k < ORDER; k++) {
            for (int j = 0; j < ORDER; j++) {
                sum->at[i][j] += a->at[i][k] * b->at[k][j];
            }
        }
    }
}

double dperf_measure_core_speed(void)
{
    /* Called through a volatile pointer, so that the compiler can neither drop the work nor move it past the clock. */
    void (*volatile const work)(const matrix *, const matrix *, matrix *) = add_product;
    matrix factor;
    matrix sum = {0};
    for (int i = 0; i < ORDER * ORDER; i++) {
        factor.at[i / ORDER][i % ORDER] = 1.0 / (1 + i);
    }
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = dperf_steady_seconds();
        for (int i = 0; i < PRODUCTS; i++) {
            work(&factor, &factor, &sum);
        }
        best = fmin(best, dperf_steady_seconds() - start);
    }
    return best > 0 ? 2.0 * ORDER * ORDER * ORDER * PRODUCTS / best : 0;
}

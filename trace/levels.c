#include "trace/levels.h"

#include "trace/series.h"

#include <math.h>

/* In variances: chance rarely passes it among a few hundred stretches. */
#define SIGNIFICANT 12.0

typedef struct {
    size_t stretches;
    double count;
    double sum;
} run;

/* How far joining two runs is from being allowed: at most 1 when it is. */
static double join_cost(const run *left, const run *right, double variance, double negligible)
{
    const double difference = fabs(left->sum / left->count - right->sum / right->count);
    const double moved = difference * left->count * right->count / (left->count + right->count);
    return fmin(moved * difference / (SIGNIFICANT * variance), moved / negligible);
}

/* Values that follow a short period vary much, yet the sums of their stretches do not. */
static double variance_between(const dperf_level_fit *stretches, size_t count)
{
    double squares = 0;
    for (size_t i = 1; i < count; i++) {
        const double difference = stretches[i].sum / stretches[i].count - stretches[i - 1].sum / stretches[i - 1].count;
        squares += difference * difference * stretches[i].count / 2;
    }
    return squares / (double)count;
}

void dperf_fit_levels(dperf_level_fit *stretches, size_t count, double variance, double negligible)
{
    variance = fmax(fmin(variance, 2 * variance_between(stretches, count)), 1e-9);
    run *const runs = dperf_alloc(count, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        runs[i] = (run){1, stretches[i].count, stretches[i].sum};
    }
    /* A run is kept at the index of its first stretch. */
    for (;;) {
        run *cheapest = NULL;
        double least = 1;
        for (run *left = runs, *right; (right = left + left->stretches) < runs + count; left = right) {
            const double cost = join_cost(left, right, variance, negligible);
            if (cost < least) {
                least = cost;
                cheapest = left;
            }
        }
        if (!cheapest) {
            break;
        }
        const run right = cheapest[cheapest->stretches];
        *cheapest =
            (run){cheapest->stretches + right.stretches, cheapest->count + right.count, cheapest->sum + right.sum};
    }
    for (size_t first = 0; first < count; first += runs[first].stretches) {
        for (size_t i = first; i < first + runs[first].stretches; i++) {
            stretches[i].level = runs[first].sum / runs[first].count;
        }
    }
    free(runs);
}

void dperf_encode_levels(const dperf_level_fit *stretches, size_t count, uint64_t length, double step,
                         dperf_bytes *encoded)
{
    uint64_t changes = 0;
    double values = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        changes += i && stretches[i].level != stretches[i - 1].level;
        values += stretches[i].count;
        sum += stretches[i].sum;
    }
    dperf_put_unsigned(encoded, changes);
    if (!changes) {
        return;
    }
    dperf_put_unsigned(encoded, length);
    int64_t previous = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && stretches[end].level == stretches[first].level;) {
            end++;
        }
        if (end < count) {
            dperf_put_unsigned(encoded, end - first);
        }
        const double root = fmax(8, 2 / step) * sqrt(stretches[first].level * values / sum);
        const int64_t rounded = (int64_t)fmin(round(root), DPERF_MAX_ROOT - 1);
        dperf_put_signed(encoded, rounded - previous);
        previous = rounded;
    }
}

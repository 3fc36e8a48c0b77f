#include "runtime/recorder/contention.h"

#include "runtime/recorder/clock.h"

#include <math.h>

enum {
    ROUNDS = 1200,
    TRIES = 2, /* of which the quicker is free of cold misses and interrupts */
    LEVELS = 512,
    LEVELS_PER_E = 100,
    NOISE_LEVELS = 8,
    LEAST_PROBES = 2, /* at a level, for it to be no accident */
    GAPS_IN_AGE = 256
};

static const double SHORTEST_GAP_NS = 1e6;
static const double LONGEST_GAP_NS = 20e6;
static const double COARSEST_TICK_NS = 100;

uint64_t dperf_contention_due_ns;

/* A histogram of the ratio's logarithm. */
static struct {
    uint64_t first_ns;
    uint32_t counts[LEVELS];
    float weights[LEVELS];
} probes;

static void add_side_by_side(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, step = 9;
#pragma GCC unroll 2
    for (int round = 0; round < 2 * ROUNDS; round++) {
        a += step, b ^= step, c += step, d ^= step, e += step, f ^= step, g += step, h ^= step;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h), "+r"(step));
    }
}

static void multiply_in_turn(void)
{
    uint64_t product = 3;
    for (int round = 0; round < ROUNDS; round++) {
        product *= product;
        __asm__ volatile("" : "+r"(product));
    }
}

static double quickest_ns(void (*volatile work)(void))
{
    double best = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const uint64_t start = dperf_wall_ns();
        work();
        best = fmin(best, (double)(dperf_wall_ns() - start));
    }
    return best;
}

void dperf_contention_probe(void)
{
    const double wide_ns = quickest_ns(add_side_by_side);
    const double chain_ns = quickest_ns(multiply_in_turn);
    const uint64_t now = dperf_wall_ns();
    probes.first_ns = probes.first_ns ? probes.first_ns : now;
    const double gap = fmin(fmax((double)(now - probes.first_ns) / GAPS_IN_AGE, SHORTEST_GAP_NS), LONGEST_GAP_NS);
    dperf_contention_due_ns = now + (uint64_t)gap;
    if (fmin(wide_ns, chain_ns) > COARSEST_TICK_NS) {
        const double level = LEVELS / 2.0 + LEVELS_PER_E * log(wide_ns / chain_ns);
        const size_t index = (size_t)fmin(fmax(level, 0), LEVELS - 1);
        probes.counts[index]++;
        probes.weights[index] += (float)gap;
    }
}

static double ratio_at(size_t level)
{
    return exp(((double)level - LEVELS / 2.0) / LEVELS_PER_E);
}

void dperf_contention_describe(dperf_rank_info *info)
{
    size_t alone = 0;
    while (alone + 1 < LEVELS && probes.counts[alone] + probes.counts[alone + 1] < LEAST_PROBES) {
        alone++;
    }
    double sum = 0;
    double weight = 0;
    for (size_t level = alone; level < LEVELS; level++) {
        sum += probes.weights[level] * ratio_at(level < alone + NOISE_LEVELS ? alone : level);
        weight += probes.weights[level];
    }
    if (alone + 1 < LEVELS) {
        info->probe_alone = (uint32_t)lround(DPERF_PROBE_UNIT * ratio_at(alone));
        info->probe_mean = (uint32_t)lround(DPERF_PROBE_UNIT * sum / weight);
    }
}

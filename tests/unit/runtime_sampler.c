/* The sampler's arithmetic, on loops whose costs are formulas. */
#include "runtime/native/sampler_costs.h"
#include "runtime/sampler/sampler_chunks.h"
#include "tests/unit/unit.h"

#include <math.h>

typedef double cost_formula(uint64_t index, uint64_t trips);

static double uniform(uint64_t seed, uint64_t index)
{
    return ldexp((double)(dperf_hash_mix(seed, index) >> 11), -53);
}

static double flat(uint64_t index, uint64_t trips)
{
    return 1 + 0 * (double)(index + trips);
}

static double rising(uint64_t index, uint64_t trips)
{
    return pow((double)index / (double)trips, 2);
}

static double falling(uint64_t index, uint64_t trips)
{
    return 1 - (double)index / (double)trips;
}

static double uneven(uint64_t index, uint64_t trips)
{
    return 2 * uniform(trips, index);
}

static double rare(uint64_t index, uint64_t trips)
{
    return index % 100 == 99 && index < trips ? 100 : 1;
}

typedef struct {
    double error; /* of the whole, as a share */
    double stated_error;
    double run_share;
} result;

/* Each iteration touches `pages` new pages. Also checks that none runs twice. */
static result sample(cost_formula *cost, double seconds, dperf_chunk_settings settings, uint64_t pages)
{
    double whole = 0;
    for (uint64_t i = 0; i < settings.trips; i++) {
        whole += cost(i, settings.trips);
    }
    const double scale = seconds * 1e9 / whole;
    bool *const was_run = dperf_alloc(settings.trips, sizeof *was_run);
    static dperf_chunks chunks;
    dperf_chunks_start(&chunks, settings);
    double run = 0;
    for (bool more = true; more;) {
        double ns = 0;
        for (uint64_t i = chunks.from; i < chunks.to; i++) {
            CU_ASSERT_FATAL(i < settings.trips && !was_run[i]);
            was_run[i] = true;
            ns += scale * cost(i, settings.trips);
        }
        run += ns;
        more = dperf_chunks_next(&chunks, (dperf_piece_cost){ns, ns, 0, pages * (chunks.to - chunks.from), false});
    }
    free(was_run);
    const dperf_left_out left = dperf_chunks_left_out(&chunks);
    return (result){(run + left.ns) / (seconds * 1e9) - 1, sqrt(left.variance) / (seconds * 1e9),
                    run / (seconds * 1e9)};
}

static dperf_chunk_settings usual(uint64_t trips, uint64_t seed)
{
    return (dperf_chunk_settings){.trips = trips, .epsilon = 0.02, .share = 0.03, .seed = seed};
}

static void smooth_loops_are_known_within_epsilon_from_a_small_part(void)
{
    cost_formula *const shapes[] = {flat, rising, falling};
    for (uint64_t seed = 0; seed < 60; seed++) {
        const result found = sample(shapes[seed % 3], 10, usual(seed % 2 ? 2000 : 50000, seed), 0);
        CU_ASSERT(fabs(found.error) < 0.02);
        CU_ASSERT(found.run_share < 0.05);
    }
}

static void the_stated_error_holds_uneven_loops(void)
{
    int held = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        const result found = sample(uneven, 10, usual(3000 + seed, seed), 0);
        held += fabs(found.error) <= 1.645 * found.stated_error;
    }
    CU_ASSERT(held >= 80);
}

static void rare_long_iterations_are_not_missed(void)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        dperf_chunk_settings settings = usual(seed % 2 ? 2000 : 40000, seed);
        settings.is_irregular = true;
        const result found = sample(rare, 10, settings, 0);
        CU_ASSERT(fabs(found.error) < 0.02 + 3 * found.stated_error);
    }
}

/* The first three iterations after a jump take 30% longer. */
static void a_cache_that_fills_slowly_is_waited_for(void)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        const uint64_t trips = seed % 2 ? 2000 : 3500;
        static dperf_chunks chunks;
        dperf_chunks_start(&chunks, usual(trips, seed));
        uint64_t jumped_to = 0;
        for (uint64_t next = 0, more = 1; more;) {
            jumped_to = chunks.from == next ? jumped_to : chunks.from;
            double ns = 0;
            for (next = chunks.from; next < chunks.to; next++) {
                ns += next < jumped_to + 3 ? 6.5e6 : 5e6;
            }
            more = dperf_chunks_next(&chunks, (dperf_piece_cost){ns, ns, 0, 0, false});
        }
        const dperf_left_out left = dperf_chunks_left_out(&chunks);
        CU_ASSERT(fabs(left.ns / (5e6 * (double)left.iterations) - 1) < 0.01);
        CU_ASSERT((double)left.iterations > 0.95 * (double)trips);
    }
}

static void short_calls_and_first_touches_run_in_full(void)
{
    CU_ASSERT_DOUBLE_EQUAL(sample(flat, 0.015, usual(5000, 1), 0).run_share, 1, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(sample(flat, 1, usual(50000, 1), 8).run_share, 1, 1e-9);
}

typedef struct {
    dperf_windows windows;
    dperf_ledger ledger;
    dperf_loop_cost loop;
    double run_ns;
} rank;

/* Returns whether the call ran. */
static bool call(rank *self, uint64_t trips, uint64_t key, double ns)
{
    dperf_kind_cost *const kind = dperf_kind_of_call(&self->ledger, &self->loop, trips, key);
    if (!dperf_window_is_open(&self->windows, &self->loop.progress) && dperf_kind_covers(kind, trips)) {
        self->windows.now += dperf_skip_call(&self->ledger, &self->loop, kind, trips);
        return false;
    }
    dperf_note_call(&self->ledger, &self->loop, kind, trips, ns, true);
    dperf_windows_charge(&self->windows, ns, ns, false);
    self->run_ns += ns;
    return true;
}

static void start(rank *self, dperf_node_board *board, uint64_t seed)
{
    *self = (rank){.ledger.epsilon = 0.02};
    dperf_windows_start(&self->windows, board, 0.03, seed);
}

/* Prices the skips as the predictor does. */
static double finish(rank *self)
{
    dperf_settle_loop(&self->ledger, &self->loop);
    double ns = self->run_ns;
    DPERF_EACH (skip, self->ledger.skips) {
        ns += (double)skip->units * self->ledger.estimates.items[skip->estimate].ns_per_unit;
    }
    free(self->ledger.skips.items);
    free(self->ledger.estimates.items);
    free(self->loop.kinds.items);
    dperf_map_free(&self->loop.kind_by_key);
    return ns;
}

static void ranks_time_the_same_calls_and_follow_drift(void)
{
    enum {
        CALLS = 10000
    };
    dperf_node_board board = {0};
    rank ranks[2];
    start(&ranks[0], &board, 1);
    start(&ranks[1], &board, 2);
    double whole = 0;
    int apart = 0;
    for (uint64_t step = 0; step < CALLS; step++) {
        const double ns = 1e6 * (1 + (double)step / CALLS);
        const uint64_t first = dperf_hash_mix(5, step) & 1;
        const bool ran = call(&ranks[first], 100, 0, first ? 0.7 * ns : ns);
        apart += ran != call(&ranks[!first], 100, 0, first ? ns : 0.7 * ns) && step > 20;
        whole += ns;
    }
    CU_ASSERT_EQUAL(apart, 0);
    CU_ASSERT(ranks[0].run_ns < 0.05 * whole);
    CU_ASSERT_DOUBLE_EQUAL(finish(&ranks[0]) / whole, 1, 0.005);
    CU_ASSERT_DOUBLE_EQUAL(finish(&ranks[1]) / whole, 0.7, 0.005);
}

static void calls_with_other_bounds_are_priced_apart(void)
{
    dperf_node_board board = {0};
    rank levels;
    rank shrinking;
    start(&levels, &board, 1);
    double whole = 0;
    for (uint64_t step = 0; step < 20000; step++) {
        const double ns = step % 50 == 49 ? 5e6 : 1e5;
        call(&levels, 100, step % 50 == 49, ns);
        whole += ns;
    }
    CU_ASSERT_DOUBLE_EQUAL(finish(&levels) / whole, 1, 1e-9);

    /* As in a factorisation, where no two calls have the same bounds. */
    start(&shrinking, &board, 1);
    whole = 0;
    for (uint64_t size = 4000; size > 0; size--) {
        call(&shrinking, size, size, (double)(size * size));
        whole += (double)(size * size);
    }
    CU_ASSERT(shrinking.run_ns < 0.08 * whole);
    CU_ASSERT_DOUBLE_EQUAL(finish(&shrinking) / whole, 1, 0.01);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(smooth_loops_are_known_within_epsilon_from_a_small_part),
                            UNIT_TEST(the_stated_error_holds_uneven_loops),
                            UNIT_TEST(rare_long_iterations_are_not_missed),
                            UNIT_TEST(a_cache_that_fills_slowly_is_waited_for),
                            UNIT_TEST(short_calls_and_first_touches_run_in_full),
                            UNIT_TEST(ranks_time_the_same_calls_and_follow_drift),
                            UNIT_TEST(calls_with_other_bounds_are_priced_apart),
                            CU_TEST_INFO_NULL};

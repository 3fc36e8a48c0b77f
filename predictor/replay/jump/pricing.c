/* Runs the model over a loop's rounds, with their compute from the trace. In a very long loop even that is sampled:
 * most cells of rounds get just their longest compute on any rank, which holds every rare long step, and those that
 * are modelled tell how much comes on top. */
#include "predictor/replay/jump/plan.h"

#include "common/base/hash.h"

#include <string.h>

/* The standard error that the sample of cells may have, relative to the loop's time. */
static const double goal = 0.003;

/* The steps of a huge trace that may go through the model, or be skipped cell by cell. Ten million take a second. */
static const double affordable_steps = 4e6;
static const double affordable_steps_of_rank = 3e5;

enum {
    CELL_ROUNDS = 32,
    LEAST_MODELLED_CELLS = 700,
    STRIDE_SHRINKAGE = 4,
    STRETCHES = 16
};

typedef struct {
    const dperf_sampled_loop *sampled;
    uint32_t ranks;
    dperf_cursor **cursors;
    double *step_compute; /* before each step of a round */
    double *cell_compute; /* on each rank */
    dperf_model_run *run;
    dperf_jump_price price;
} pricer;

static pricer open_pricer(const dperf_sampled_loop *sampled)
{
    const uint32_t ranks = sampled->job->ranks;
    pricer self = {
        .sampled = sampled,
        .ranks = ranks,
        .cursors = dperf_alloc(ranks, sizeof *self.cursors),
        .cell_compute = dperf_alloc(ranks, sizeof(double)),
        .run = dperf_model_run_new(sampled->model, sampled->stops.items[0].times),
        .price = {.compute = dperf_alloc(ranks, sizeof(double)), .lead = dperf_alloc(ranks, sizeof(double))}};
    size_t steps = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        self.cursors[rank] = dperf_cursor_open(sampled->trace, rank);
        steps += sampled->loop.parts[rank].length;
    }
    self.step_compute = dperf_alloc(steps, sizeof(double));
    return self;
}

static dperf_jump_price close_pricer(pricer *self)
{
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        self->price.lead[rank] = dperf_model_run_lead(self->run, rank);
        dperf_cursor_close(self->cursors[rank]);
    }
    dperf_model_run_free(self->run);
    free(self->cursors);
    free(self->step_compute);
    free(self->cell_compute);
    return self->price;
}

static void seek_round(pricer *self, uint64_t round)
{
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        dperf_cursor_seek(self->cursors[rank], dperf_first_step(self->sampled, rank, round));
    }
}

static void read_round(pricer *self)
{
    double *compute = self->step_compute;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(self->sampled->trace, rank);
        const dperf_core *const core = &self->sampled->job->cores[rank];
        for (uint64_t left = self->sampled->loop.parts[rank].length; left > 0; left--) {
            const dperf_timing *const timing = &dperf_cursor_next(self->cursors[rank])->timing;
            const dperf_step_seconds seconds = dperf_compute_seconds(core, info, timing);
            *compute = seconds.work + seconds.off_core;
            self->cell_compute[rank] += *compute++;
        }
    }
}

/* Moves cell_compute into the price, and returns the longest. */
static double close_cell(pricer *self)
{
    double longest = 0;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        longest = fmax(longest, self->cell_compute[rank]);
        self->price.compute[rank] += self->cell_compute[rank];
        self->cell_compute[rank] = 0;
    }
    return longest;
}

/* Adds the next rounds to the price. Returns their time, and in `longest` their longest compute on any rank. */
static double model_cell(pricer *self, uint64_t rounds, double *longest)
{
    double seconds = 0;
    for (; rounds > 0; rounds--) {
        read_round(self);
        seconds += dperf_model_run_round(self->run, self->step_compute);
    }
    *longest = close_cell(self);
    self->price.seconds += seconds;
    return seconds;
}

static void skip_rounds(pricer *self, uint64_t rounds)
{
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
        dperf_cursor_skip_stretches(self->cursors[rank], rounds * self->sampled->loop.parts[rank].length, totals);
        const dperf_step_seconds seconds = dperf_stretches_seconds(&self->sampled->job->cores[rank], totals);
        self->cell_compute[rank] = seconds.work + seconds.off_core;
    }
}

/* Models one cell in every `stride`. */
static dperf_jump_price price_cells(const dperf_sampled_loop *sampled, uint64_t stride)
{
    pricer self = open_pricer(sampled);
    seek_round(&self, sampled->warm_up);
    const uint64_t rounds = sampled->places * sampled->window_rounds;
    const uint64_t cells = rounds / CELL_ROUNDS;
    dperf_mean on_top = {0};
    double longest = 0;
    for (uint64_t cell = 0; cell < cells; cell++) {
        if (cell % stride == dperf_hash_mix(0, cell / stride) % stride) {
            const double seconds = model_cell(&self, CELL_ROUNDS, &longest);
            dperf_mean_add(&on_top, seconds - longest);
        } else {
            skip_rounds(&self, CELL_ROUNDS);
            self.price.seconds += close_cell(&self);
        }
    }
    model_cell(&self, rounds % CELL_ROUNDS, &longest);
    self.price.seconds += ((double)cells - on_top.count) * on_top.mean;
    self.price.error = sqrt((double)cells * ((double)cells - on_top.count)) * dperf_mean_error(&on_top);
    return close_pricer(&self);
}

/* Where the cells are too many to visit: models the first rounds of a few long stretches, and takes what they cost on
 * top of the compute of each stretch's slowest rank for the rest of it. */
static dperf_jump_price price_stretches(const dperf_sampled_loop *sampled, uint64_t modelled)
{
    pricer self = open_pricer(sampled);
    seek_round(&self, sampled->warm_up);
    const uint64_t rounds = sampled->places * sampled->window_rounds;
    double *const before = dperf_alloc(self.ranks, sizeof *before);
    dperf_mean on_top = {0};
    for (uint64_t stretch = 0; stretch < STRETCHES; stretch++) {
        const uint64_t length = rounds / STRETCHES + (stretch < rounds % STRETCHES);
        memcpy(before, self.price.compute, self.ranks * sizeof *before);
        const double seconds = model_cell(&self, modelled, &(double){0});
        skip_rounds(&self, length - modelled);
        uint32_t slowest = 0;
        for (uint32_t rank = 0; rank < self.ranks; rank++) {
            slowest = self.cell_compute[rank] > self.cell_compute[slowest] ? rank : slowest;
        }
        dperf_mean_add(&on_top, (seconds - (self.price.compute[slowest] - before[slowest])) / (double)modelled);
        self.price.seconds += close_cell(&self);
    }
    free(before);
    const double skipped = (double)(rounds - STRETCHES * modelled);
    self.price.seconds += skipped * on_top.mean;
    self.price.error = skipped * dperf_mean_error(&on_top);
    return close_pricer(&self);
}

dperf_jump_price dperf_price_loop(const dperf_sampled_loop *sampled)
{
    const double rounds = (double)(sampled->places * sampled->window_rounds);
    double round_steps = 0;
    for (uint32_t rank = 0; rank < sampled->job->ranks; rank++) {
        round_steps += (double)sampled->loop.parts[rank].length;
    }
    const double visited = fmin(rounds, CELL_ROUNDS * LEAST_MODELLED_CELLS) + rounds / CELL_ROUNDS;
    const double budget = fmin(affordable_steps, affordable_steps_of_rank * sampled->job->ranks);
    const double modelled = fmax(2, budget / round_steps / STRETCHES);
    if (sampled->is_huge && rounds > 2 * STRETCHES * modelled && visited * round_steps > budget) {
        return price_stretches(sampled, (uint64_t)modelled);
    }
    for (uint64_t stride = sampled->places * sampled->window_rounds / CELL_ROUNDS / LEAST_MODELLED_CELLS; stride > 1;
         stride /= STRIDE_SHRINKAGE) {
        dperf_jump_price price = price_cells(sampled, stride);
        if (price.error <= goal * price.seconds) {
            return price;
        }
        dperf_price_free(&price);
    }
    return price_cells(sampled, 1);
}

dperf_jump_price dperf_price_windows(const dperf_sampled_loop *sampled, uint32_t count, double *each)
{
    pricer self = open_pricer(sampled);
    for (uint32_t window = 0; window < count; window++) {
        seek_round(&self, dperf_window_start(sampled, window));
        double longest = 0;
        const double seconds = model_cell(&self, sampled->window_rounds, &longest);
        if (each) {
            each[window] = seconds;
        }
    }
    return close_pricer(&self);
}

void dperf_price_free(dperf_jump_price *price)
{
    free(price->compute);
    free(price->lead);
}

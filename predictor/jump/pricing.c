/* Runs the model over a loop's rounds, with their compute from the trace. In a very long loop even that is sampled:
 * most cells of rounds get just their longest compute on any rank, which holds every rare long step, and those that
 * are modelled tell how much comes on top. */
#include "predictor/jump/plan.h"

enum {
    CELL_ROUNDS = 32,
    MODELLED_CELLS_PER_WINDOW = 28
};

typedef struct {
    const dperf_jumps *jumps;
    const dperf_sampled_loop *sampled;
    dperf_loop_price *price;
    dperf_cursor **cursors;
    double *compute;      /* before each step of a round */
    double *cell_compute; /* on each rank */
    dperf_model_run *jumped_run;
    uint64_t stride; /* one whole cell in so many is modelled */
    uint64_t whole_cells;
    uint64_t unmodelled_cells;
    dperf_mean on_top;
} pricer;

/* Returns the time of the next rounds, and adds their compute to cell_compute. */
static double model_rounds(pricer *self, dperf_model_run *run, uint64_t rounds)
{
    double seconds = 0;
    for (; rounds > 0; rounds--) {
        double *compute = self->compute;
        for (uint32_t rank = 0; rank < self->jumps->job->ranks; rank++) {
            const dperf_rank_info *const info = dperf_trace_rank(self->jumps->trace, rank);
            const double scale = 1e-9 * self->jumps->job->cores[rank].slowdown;
            for (uint64_t left = self->sampled->loop.parts[rank].length; left > 0; left--) {
                const dperf_timing *const timing = &dperf_cursor_next(self->cursors[rank])->timing;
                *compute =
                    scale * ((double)timing->compute_ns + (timing->skip_count ? dperf_skipped_ns(info, timing) : 0));
                self->cell_compute[rank] += *compute++;
            }
        }
        seconds += dperf_model_run_round(run, self->compute);
    }
    return seconds;
}

static void skip_cell(pricer *self)
{
    for (uint32_t rank = 0; rank < self->jumps->job->ranks; rank++) {
        const dperf_totals totals =
            dperf_cursor_skip(self->cursors[rank], CELL_ROUNDS * self->sampled->loop.parts[rank].length);
        self->cell_compute[rank] =
            1e-9 * self->jumps->job->cores[rank].slowdown * ((double)totals.compute_ns + totals.skipped_ns);
    }
}

/* Empties cell_compute, and returns the longest. */
static double close_cell(pricer *self, bool jumped)
{
    double longest = 0;
    for (uint32_t rank = 0; rank < self->jumps->job->ranks; rank++) {
        longest = fmax(longest, self->cell_compute[rank]);
        self->price->jumped_compute[rank] += jumped ? self->cell_compute[rank] : 0;
        self->cell_compute[rank] = 0;
    }
    return longest;
}

static void price_jump(pricer *self, uint64_t rounds)
{
    for (; rounds >= CELL_ROUNDS; rounds -= CELL_ROUNDS) {
        if (self->whole_cells++ % self->stride == 0) {
            const double seconds = model_rounds(self, self->jumped_run, CELL_ROUNDS);
            self->price->jumped += seconds;
            dperf_mean_add(&self->on_top, seconds - close_cell(self, true));
        } else {
            skip_cell(self);
            self->price->jumped += close_cell(self, true);
            self->unmodelled_cells++;
        }
    }
    self->price->jumped += model_rounds(self, self->jumped_run, rounds);
    close_cell(self, true);
}

static void price_windows_and_jumps(pricer *self)
{
    const dperf_sampled_loop *const sampled = self->sampled;
    /* The windows follow each other here as they did in the replay. */
    dperf_model_run *const window_run = dperf_model_run_new(sampled->model, sampled->marks);
    self->jumped_run = dperf_model_run_new(sampled->model, sampled->marks);
    uint64_t round = DPERF_WARM_UP_ROUNDS;
    for (uint32_t i = 0; i < self->jumps->job->jump_windows; i++) {
        price_jump(self, sampled->window_starts[i] - round);
        self->price->windows[i] = model_rounds(self, window_run, DPERF_WINDOW_ROUNDS);
        close_cell(self, false);
        round = sampled->window_starts[i] + DPERF_WINDOW_ROUNDS;
    }
    price_jump(self, dperf_end_of_sampling(sampled) - round);
    self->price->jumped += (double)self->unmodelled_cells * self->on_top.mean;
    self->price->error = (double)self->unmodelled_cells * dperf_mean_error(&self->on_top);
    dperf_model_run_free(window_run);
    dperf_model_run_free(self->jumped_run);
}

dperf_loop_price dperf_price_loop(const dperf_jumps *jumps, const dperf_sampled_loop *sampled)
{
    const dperf_job *const job = jumps->job;
    dperf_loop_price price = {.windows = dperf_alloc(job->jump_windows, sizeof(double)),
                              .jumped_compute = dperf_alloc(job->ranks, sizeof(double))};
    pricer self = {.jumps = jumps,
                   .sampled = sampled,
                   .price = &price,
                   .cursors = dperf_alloc(job->ranks, sizeof *self.cursors),
                   .cell_compute = dperf_alloc(job->ranks, sizeof(double)),
                   .stride = 1 + sampled->jumped_rounds / CELL_ROUNDS / MODELLED_CELLS_PER_WINDOW / job->jump_windows};
    size_t steps = 0;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        self.cursors[rank] = dperf_cursor_open(jumps->trace, rank);
        dperf_cursor_seek(self.cursors[rank], dperf_first_step(sampled, rank, DPERF_WARM_UP_ROUNDS));
        steps += sampled->loop.parts[rank].length;
    }
    self.compute = dperf_alloc(steps, sizeof(double));
    price_windows_and_jumps(&self);
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        dperf_cursor_close(self.cursors[rank]);
    }
    free(self.cursors);
    free(self.compute);
    free(self.cell_compute);
    return price;
}

#include "predictor/extrapolation/writing.h"

#include "predictor/compute/resizing.h"
#include "predictor/extrapolation/compute/caches.h"

#include <math.h>
#include <string.h>

/* A gap, on the rank that is being written. */
typedef struct {
    const dperf_track *track; /* NULL before its first turn */
    double factor;
    uint64_t shuffle;
    uint64_t turn;
    double ns;
} gap_state;

typedef struct {
    dperf_compute_model *model;
    dperf_merger *merger;
    double *gap_ns;
    dperf_shape shape;
    dperf_situation situation;
    dperf_situation recorded[DPERF_MOST_RECORDINGS];
    dperf_shape recorded_shapes[DPERF_MOST_RECORDINGS];
    const dperf_recording *nearest;
    double *off_core_shares;
    double memory_factor;
    dperf_rank_info info; /* borrows all but its signatures and the arrays of its block table */
    /* Of the rank. */
    uint32_t rank;
    uint32_t like;   /* in the nearest recording */
    double slowdown; /* of its work, by where its data lies */
    dperf_writer *writer;
    dperf_gap_name gap;
    gap_state *gaps;
} scribe;

static uint32_t rank_count(const scribe *self)
{
    return (uint32_t)self->situation.of[DPERF_VAR_RANKS];
}

/* A site of the like rank, as the calls that are written have it. */
static uint32_t written_site(const scribe *self, const dperf_rank_info *recorded, uint32_t site)
{
    const dperf_outline *const outline = self->model->outline;
    const dperf_catalogue *const catalogue = &outline->study->catalogue;
    DPERF_EACH (known, catalogue->sites) {
        const dperf_site *const frame = known->frame ? &catalogue->common.sites.items[known->frame - 1] : NULL;
        if (site && frame && frame->offset == recorded->sites.items[site - 1].offset &&
            frame->build == recorded->sites.items[site - 1].build) {
            return catalogue->sites.items[known->first_like[outline->likeness]].frame;
        }
    }
    return 0;
}

/* The rank runs on the core of the like one, and its stretches have the same signatures. */
static void describe_rank(scribe *self)
{
    const dperf_trace_study *const study = self->model->outline->study;
    self->like =
        dperf_like_rank(self->rank, &self->shape, &self->recorded_shapes[self->nearest - study->recordings.items]);
    const dperf_resized_rank resized = dperf_resize_rank(self->nearest->trace, self->like, self->memory_factor);
    const dperf_rank_info own = self->info;
    self->slowdown = resized.slowdown;
    self->info = resized.info;
    self->info.wall_ns = self->info.user_ns = self->info.system_ns = 0;
    self->info.sites = study->catalogue.common.sites;
    self->info.regions = study->catalogue.common.regions;
    self->info.counters.count = self->info.warnings.count = 0;
    self->info.block_table = own.block_table;
    self->info.signatures = own.signatures;
    self->info.signatures.count = 0;
    DPERF_EACH (signature, resized.info.signatures) {
        dperf_signature copy = *signature;
        copy.from_site = written_site(self, &resized.info, signature->from_site);
        copy.to_site = written_site(self, &resized.info, signature->to_site);
        DPERF_PUSH(self->info.signatures, copy);
    }
    double contention = 0;
    DPERF_EACH (recording, study->recordings) {
        contention += recording->contention / (double)study->recordings.count;
    }
    self->info.probe_alone = study->quickest_probe;
    self->info.probe_mean = (uint32_t)fmin(study->quickest_probe * (1 + contention), UINT32_MAX);
}

static void begin_rank(void *context, uint32_t rank)
{
    scribe *const self = context;
    self->rank = rank;
    self->writer = dperf_writer_new(&(dperf_writer_options){.rank = rank, .ranks = rank_count(self)});
    self->gap = (dperf_gap_name){0};
    memset(self->gaps, 0, self->model->gaps.count * sizeof *self->gaps);
    dperf_situate_rank(&self->situation, rank);
    describe_rank(self);
}

static gap_state start_gap(scribe *self, const dperf_gap *gap)
{
    const uint32_t source = gap->times.source;
    dperf_situation *const lender = &self->recorded[source];
    const dperf_track *const track =
        dperf_history_track(&gap->times, dperf_like_rank(self->rank, &self->shape, &self->recorded_shapes[source]));
    dperf_situate_rank(lender, track->rank);
    const bool lends_to_many = rank_count(self) > lender->of[DPERF_VAR_RANKS];
    return (gap_state){.track = track,
                       .factor =
                           dperf_work_of(&gap->work, &self->situation) /
                           (gap->work.formula ? fmax(1, dperf_work_of(&gap->work, lender)) : gap->work.of_run[source]),
                       .shuffle = lends_to_many ? dperf_hash_mix(0, self->rank) : 0};
}

static uint64_t next_ns(scribe *self, dperf_gap_name name, double progress)
{
    name.group = self->rank == 0                      ? DPERF_FIRST_RANK
                 : self->rank + 1 == rank_count(self) ? DPERF_LAST_RANK
                                                      : DPERF_ORDINARY_RANKS;
    double sum = 0;
    for (uint32_t link = dperf_find_gap(self->model, name) + 1; link;
         link = self->model->gaps.items[link - 1].next_part) {
        const dperf_gap *const gap = &self->model->gaps.items[link - 1];
        gap_state *const state = &self->gaps[link - 1];
        if (!state->track) {
            *state = start_gap(self, gap);
        }
        const dperf_history_moment moment = {.turn = state->turn++, .progress = progress, .shuffle = state->shuffle};
        const double ns = state->factor * dperf_history_value(&gap->times, state->track, moment);
        state->ns += ns;
        sum += ns;
    }
    return (uint64_t)fmin(sum + 0.5, 0x1p62);
}

static void write_call(void *context, const dperf_unfolded_call *call)
{
    scribe *const self = context;
    const double progress = (double)call->position / (double)call->count;
    dperf_step step = {.event = call->event};
    self->gap = (dperf_gap_name){self->gap.to, call->site, self->gap.is_root, .is_root = call->is_root};
    if (call->position > 0) {
        const double ns = (double)next_ns(self, self->gap, progress);
        const double off_core_ns = ns * self->off_core_shares[call->site];
        step.timing.off_core_ns = (uint64_t)off_core_ns;
        step.timing.compute_ns = (uint64_t)fmin(off_core_ns + (ns - off_core_ns) * self->slowdown, 0x1p62);
    }
    if (dperf_keeps_measured_time(&call->event)) {
        step.timing.call_ns = next_ns(self, (dperf_gap_name){call->site, call->site, .is_in_call = true}, progress);
    }
    dperf_writer_append(self->writer, &step);
}

static void list_blocks(scribe *self)
{
    const dperf_trace_study *const study = self->model->outline->study;
    self->info.block_table.blocks.count = 0;
    for (size_t i = 0; i < self->model->blocks.count; i++) {
        const dperf_block_model *const model = &self->model->blocks.items[i];
        dperf_block block = study->catalogue.common.block_table.blocks.items[i];
        const double calls = fmax(1, rint(dperf_curve_at(&model->calls, &study->design, &study->target)));
        const double iterations =
            calls * (model->iterations.formula
                         ? dperf_work_of(&model->iterations, &self->situation)
                         : dperf_curve_at(&model->mean_iterations, &study->design, &study->target));
        const double ns = iterations * dperf_curve_at(&model->cost, &study->design, &study->target);
        if (model->is_measured && fmax(calls, fmax(iterations, ns)) < 0x1p62) {
            block.calls = (uint64_t)calls;
            block.iterations = block.iterations_run = (uint64_t)rint(iterations);
            block.run_ns = (uint64_t)ns;
            block.bytes = ns * model->bytes_per_ns;
            block.weighed = model->is_weighed;
            DPERF_PUSH(self->info.block_table.blocks, block);
        }
    }
}

/* A trace in model mode says which operations its compute was priced by. They keep their shares of it. */
static void list_charges(scribe *self, double ns)
{
    const dperf_trace *const nearest = self->nearest->trace;
    const dperf_totals totals = dperf_trace_totals(nearest, self->like);
    self->info.block_table.charges.count = 0;
    DPERF_EACH (charge, dperf_trace_rank(nearest, self->like)->block_table.charges) {
        dperf_operation_charge scaled = *charge;
        scaled.ns *= ns / fmax(1, (double)totals.compute_ns + totals.skipped_ns);
        DPERF_PUSH(self->info.block_table.charges, scaled);
    }
}

static bool end_rank(void *context, dperf_error *error)
{
    scribe *const self = context;
    double ns = 0;
    for (size_t gap = 0; gap < self->model->gaps.count; gap++) {
        self->gap_ns[gap] = fmax(self->gap_ns[gap], self->gaps[gap].ns);
        ns += self->gaps[gap].ns;
    }
    list_blocks(self);
    list_charges(self, ns);
    const bool added =
        ns < 0x1p62
            ? dperf_merger_add(self->merger, self->writer, &self->info, error)
            : dperf_fail(error, "rank %u would compute for over 100 years, which a trace cannot hold", self->rank);
    dperf_writer_free(self->writer);
    self->writer = NULL;
    return added;
}

/* The share of the time before each site that the nearest recording spent off the core. The caller frees them. */
static double *off_core_shares(const dperf_outline *outline, const dperf_recording *nearest)
{
    const size_t sites = outline->study->catalogue.sites.count;
    double *const shares = dperf_alloc(2 * sites, sizeof *shares);
    DPERF_EACH (step, nearest->steps) {
        const uint32_t site = dperf_like_site(outline->study, outline->likeness, step->site);
        shares[site] += step->off_core_ns;
        shares[sites + site] += step->compute_ns;
    }
    for (size_t site = 0; site < sites; site++) {
        shares[site] /= fmax(1, shares[sites + site]);
    }
    return shares;
}

bool dperf_write_ranks(dperf_compute_model *model, dperf_merger *merger, dperf_written *written, dperf_error *error)
{
    const dperf_outline *const outline = model->outline;
    const dperf_trace_study *const study = outline->study;
    written->gap_ns = dperf_alloc(model->gaps.count + 1, sizeof *written->gap_ns);
    const dperf_recording *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)];
    scribe self = {.model = model,
                   .merger = merger,
                   .gap_ns = written->gap_ns,
                   .situation = dperf_rank_situation(outline, &study->target, 0),
                   .nearest = nearest,
                   .off_core_shares = off_core_shares(outline, nearest),
                   .memory_factor = dperf_memory_factor(study, UINT64_MAX, nearest, &study->target),
                   .gaps = dperf_alloc(model->gaps.count + 1, sizeof(gap_state))};
    dperf_grid_shape(&outline->grid, &study->target, &self.shape);
    for (size_t run = 0; run < study->recordings.count; run++) {
        self.recorded[run] = dperf_rank_situation(outline, &study->recordings.items[run].setting, 0);
        dperf_grid_shape(&outline->grid, &study->recordings.items[run].setting, &self.recorded_shapes[run]);
    }
    dperf_progress progress = dperf_progress_start();
    const dperf_call_sink sink = {&self, begin_rank, write_call, end_rank, &progress};
    const bool done = dperf_unfold(outline, &study->target, &sink, &written->unfolded, error);
    dperf_progress_clear(&progress);
    dperf_writer_free(self.writer);
    free(self.gaps);
    free(self.off_core_shares);
    free(self.info.signatures.items);
    free(self.info.block_table.blocks.items);
    free(self.info.block_table.charges.items);
    return done;
}

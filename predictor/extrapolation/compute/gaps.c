#include "predictor/extrapolation/compute/gaps.h"

#include <math.h>
#include <string.h>

/* A rank stands apart when its time is off by the first factor in every run, or by the second in the nearest two. */
static const double STEADY_FACTOR = 1.25;
static const double LARGE_FACTOR = 2;

static uint64_t key_of(dperf_gap_name name)
{
    return dperf_hash_mix((uint64_t)name.from << 32 | name.to, name.was_root + 2U * name.is_root +
                                                                   4U * name.is_in_call + 8U * name.group +
                                                                   ((uint64_t)name.part << 8));
}

static dperf_gap *gap_named(dperf_compute_model *model, dperf_gap_name name)
{
    const uint32_t number = dperf_map_intern(&model->by_name, key_of(name), (uint32_t)model->gaps.count);
    if (number == model->gaps.count) {
        DPERF_PUSH(model->gaps, {.name = name, .times.is_time = true});
    }
    return &model->gaps.items[number];
}

typedef struct {
    dperf_compute_model *model;
    bool *is_apart;   /* for each block: it never ran, so its skips are all of its time */
    double *block_ns; /* for each block, in the step at hand */
    bool adds_times;  /* which waits until all parts are known, since each gets a value at every turn */
} gatherer;

/* Loops that ran in part cannot be told from the compute around them. */
static bool *blocks_apart(const dperf_trace_study *study)
{
    const size_t count = study->catalogue.common.block_table.blocks.count;
    bool *const is_apart = dperf_alloc(count + 1, sizeof *is_apart);
    memset(is_apart, true, count);
    DPERF_EACH (recording, study->recordings) {
        bool *const is_skipped = dperf_alloc(count + 1, sizeof *is_skipped);
        DPERF_EACH (skip, recording->skips) {
            is_skipped[skip->block] = true;
        }
        for (uint32_t rank = 0; rank < dperf_setting_ranks(&recording->setting); rank++) {
            DPERF_EACH (block, dperf_trace_rank(recording->trace, rank)->block_table.blocks) {
                is_skipped[*dperf_map_find(&study->catalogue.blocks, block->loop_id)] &= block->iterations_run == 0;
            }
        }
        for (size_t block = 0; block < count; block++) {
            is_apart[block] &= is_skipped[block];
        }
        free(is_skipped);
    }
    return is_apart;
}

static void add_part(dperf_compute_model *model, dperf_gap_name name, uint32_t block)
{
    const size_t first = (size_t)(gap_named(model, name) - model->gaps.items);
    const size_t count = model->gaps.count;
    name.part = block + 1;
    dperf_gap *const part = gap_named(model, name);
    if (model->gaps.count > count) {
        part->block = name.part;
        part->next_part = model->gaps.items[first].next_part;
        model->gaps.items[first].next_part = (uint32_t)model->gaps.count;
    }
}

static void gather_step(gatherer *self, dperf_gap_name name, const dperf_recording *recording,
                        const dperf_recorded_step *step, uint32_t rank, double progress)
{
    dperf_compute_model *const model = self->model;
    const uint32_t run = (uint32_t)(recording - model->outline->study->recordings.items);
    double rest = step->compute_ns;
    double most = 0;
    for (uint32_t i = 0; i < step->skip_count; i++) {
        const dperf_recorded_skip *const skip = &recording->skips.items[step->first_skip + i];
        if (self->is_apart[skip->block] && self->adds_times) {
            self->block_ns[skip->block] += skip->ns;
            rest -= skip->ns;
        } else if (self->is_apart[skip->block]) {
            add_part(model, name, skip->block);
        } else if (skip->ns > most) {
            most = skip->ns;
            gap_named(model, name)->block = skip->block + 1;
        }
    }
    for (dperf_gap *gap = self->adds_times ? gap_named(model, name) : NULL; gap;
         gap = gap->next_part ? &model->gaps.items[gap->next_part - 1] : NULL) {
        double *const ns = gap->name.part ? &self->block_ns[gap->name.part - 1] : &rest;
        dperf_history_add(&gap->times, run, rank, 1, (dperf_past_value){fmax(0, *ns), progress});
        *ns = 0;
    }
}

static void gather_rank(gatherer *self, uint32_t run, uint32_t rank)
{
    const dperf_outline *const outline = self->model->outline;
    const dperf_recording *const recording = &outline->study->recordings.items[run];
    const size_t begin = recording->rank_starts[rank];
    const size_t end = recording->rank_starts[rank + 1];
    dperf_gap_name name = {0};
    for (size_t position = begin; position < end; position++) {
        const dperf_recorded_step *const step = &recording->steps.items[position];
        const dperf_event *const event = dperf_recorded_event(recording, position);
        name = (dperf_gap_name){name.to, dperf_like_site(outline->study, outline->likeness, step->site), name.is_root,
                                .is_root = event->root == step->comm_rank};
        const double progress = (double)(position - begin) / (double)(end - begin);
        if (position > begin) {
            gather_step(self, name, recording, step, rank, progress);
        }
        if (self->adds_times && dperf_keeps_measured_time(event)) {
            dperf_gap *const gap = gap_named(self->model, (dperf_gap_name){name.to, name.to, .is_in_call = true});
            dperf_history_add(&gap->times, run, rank, 1, (dperf_past_value){step->measured_ns, progress});
        }
    }
}

static void gather(dperf_compute_model *model)
{
    const dperf_trace_study *const study = model->outline->study;
    gatherer self = {model, blocks_apart(study),
                     dperf_alloc(study->catalogue.common.block_table.blocks.count + 1, sizeof(double)), false};
    for (int pass = 0; pass < 2; pass++, self.adds_times = true) {
        for (uint32_t run = 0; run < study->recordings.count; run++) {
            for (uint32_t rank = 0; rank < dperf_setting_ranks(&study->recordings.items[run].setting); rank++) {
                gather_rank(&self, run, rank);
            }
        }
    }
    free(self.is_apart);
    free(self.block_ns);
}

/* The group's time over the mean of the others in a run; 0 where that cannot be told. */
static double contrast(const dperf_trace_study *study, const dperf_history *times, uint32_t run, dperf_rank_group group)
{
    const dperf_tracks *const tracks = &times->runs[run];
    const size_t own = group == DPERF_FIRST_RANK ? 0 : tracks->count - 1;
    const uint32_t rank =
        group == DPERF_FIRST_RANK ? 0 : dperf_setting_ranks(&study->recordings.items[run].setting) - 1;
    if (tracks->count < 2 || tracks->items[own].rank != rank) {
        return 0;
    }
    double *const means = dperf_history_means(times, run);
    double others = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        others += i == own ? 0 : means[i] / (double)(tracks->count - 1);
    }
    const double ratio = (means[own] + 1) / (others + 1);
    free(means);
    return ratio;
}

static bool stands_apart(const dperf_trace_study *study, const dperf_history *times, dperf_rank_group group)
{
    size_t told = 0, longer = 0, far_longer = 0, far_shorter = 0;
    for (dperf_run_set left = dperf_history_runs(times); left;) {
        const uint32_t run = dperf_nearest_run(study, left, &study->target);
        left &= ~((dperf_run_set)1 << run);
        const double ratio = contrast(study, times, run, group);
        told += ratio > 0;
        longer += ratio > STEADY_FACTOR;
        far_longer += told <= 2 && ratio > LARGE_FACTOR;
        far_shorter += told <= 2 && ratio > 0 && ratio < 1 / LARGE_FACTOR;
    }
    return told >= 2 && (longer == told || far_longer == 2 || far_shorter == 2);
}

static void set_apart(dperf_compute_model *model, size_t number, dperf_rank_group group)
{
    const dperf_trace_study *const study = model->outline->study;
    dperf_gap_name name = model->gaps.items[number].name;
    name.group = group;
    dperf_gap *const own = gap_named(model, name);
    dperf_gap *const rest = &model->gaps.items[number];
    own->block = rest->block;
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        dperf_tracks *const tracks = &rest->times.runs[run];
        const uint32_t rank =
            group == DPERF_FIRST_RANK ? 0 : dperf_setting_ranks(&study->recordings.items[run].setting) - 1;
        size_t kept = 0;
        DPERF_EACH (track, *tracks) {
            if (track->rank == rank) {
                DPERF_PUSH(own->times.runs[run], *track);
            } else {
                tracks->items[kept++] = *track;
            }
        }
        tracks->count = kept;
    }
}

/* All of a gap's parts, if the group stands apart in one. */
static void set_parts_apart(dperf_compute_model *model, size_t first, dperf_rank_group group)
{
    bool is_apart = false;
    for (size_t link = first + 1; link && !is_apart; link = model->gaps.items[link - 1].next_part) {
        is_apart = stands_apart(model->outline->study, &model->gaps.items[link - 1].times, group);
    }
    for (size_t link = first + 1; link && is_apart; link = model->gaps.items[link - 1].next_part) {
        set_apart(model, link - 1, group);
    }
}

/* After the gaps have moved. */
static void index_gaps(dperf_compute_model *model)
{
    for (uint32_t number = 0; number < model->gaps.count; number++) {
        dperf_map_put(&model->by_name, key_of(model->gaps.items[number].name), number);
        model->gaps.items[number].next_part = 0;
    }
    for (uint32_t number = 0; number < model->gaps.count; number++) {
        dperf_gap_name name = model->gaps.items[number].name;
        if (name.part) {
            name.part = 0;
            dperf_gap *const first = gap_named(model, name);
            model->gaps.items[number].next_part = first->next_part;
            first->next_part = number + 1;
        }
    }
}

uint32_t dperf_gap_source(const dperf_trace_study *study, const dperf_gap *gap)
{
    return dperf_nearest_run(study, dperf_history_runs(&gap->times), &study->target);
}

static int heaviest_first(const void *one, const void *other)
{
    const dperf_gap *const gaps[] = {one, other};
    const uint64_t keys[] = {key_of(gaps[0]->name), key_of(gaps[1]->name)};
    return gaps[0]->weight != gaps[1]->weight ? (gaps[0]->weight < gaps[1]->weight) * 2 - 1
                                              : (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

dperf_compute_model dperf_gather_gaps(const dperf_outline *outline)
{
    const dperf_trace_study *const study = outline->study;
    dperf_compute_model model = {.outline = outline};
    gather(&model);
    for (size_t number = study->design.varies[0] ? model.gaps.count : 0; number-- > 0;) {
        for (dperf_rank_group group = DPERF_FIRST_RANK; group <= DPERF_LAST_RANK; group++) {
            if (!model.gaps.items[number].name.part) {
                set_parts_apart(&model, number, group);
            }
        }
    }
    DPERF_EACH (gap, model.gaps) {
        const uint32_t run = dperf_gap_source(study, gap);
        const double tracks = (double)gap->times.runs[run].count;
        /* Of two that are about as long, the one that more ranks have is the better measured. */
        gap->weight = dperf_history_sum(&gap->times, run) / tracks *
                      pow(tracks / study->recordings.items[run].setting.values[0], 0.25);
    }
    if (model.gaps.count > 0) {
        qsort(model.gaps.items, model.gaps.count, sizeof *model.gaps.items, heaviest_first);
    }
    index_gaps(&model);
    return model;
}

void dperf_compute_model_free(dperf_compute_model *model)
{
    DPERF_EACH (gap, model->gaps) {
        dperf_history_free(&gap->times);
    }
    free(model->gaps.items);
    dperf_map_free(&model->by_name);
    free(model->blocks.items);
}

uint32_t dperf_find_gap(dperf_compute_model *model, dperf_gap_name name)
{
    const uint32_t *const known = dperf_map_find(&model->by_name, key_of(name));
    if (known) {
        return *known;
    }
    /* Compute belongs to the call that it follows more than to the next. */
    uint32_t best = 0;
    int most = -1;
    for (uint32_t number = 0; number < model->gaps.count; number++) {
        const dperf_gap_name *const other = &model->gaps.items[number].name;
        const int likeness = 64 * !other->part + 32 * (other->is_in_call == name.is_in_call) +
                             16 * (other->from == name.from) + 8 * (other->to == name.to) +
                             4 * (other->group == DPERF_ORDINARY_RANKS) + 2 * (other->is_root == name.is_root) +
                             (other->was_root == name.was_root);
        best = likeness > most ? number : best;
        most = likeness > most ? likeness : most;
    }
    dperf_map_put(&model->by_name, key_of(name), best);
    return best;
}

char *dperf_gap_text(const dperf_compute_model *model, const dperf_gap *gap)
{
    static const char *const groups[] = {"", ", on the first rank", ", on the last rank"};
    const dperf_catalogue *const catalogue = &model->outline->study->catalogue;
    const char *const where = gap->name.group                           ? groups[gap->name.group]
                              : gap->name.is_root || gap->name.was_root ? ", on the root"
                                                                        : "";
    char *const from = dperf_known_site_name(catalogue, gap->name.from);
    char *const to = dperf_known_site_name(catalogue, gap->name.to);
    char *const part = gap->name.part ? dperf_known_block_name(catalogue, gap->name.part - 1) : NULL;
    char *const text = gap->name.is_in_call ? dperf_format("in %s%s", to, where)
                                            : dperf_format("%s%sbetween %s and %s%s", part ? part : "",
                                                           part ? ", " : "", from, to, where);
    free(part);
    free(from);
    free(to);
    return text;
}

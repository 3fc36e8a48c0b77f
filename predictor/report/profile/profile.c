#include "predictor/report/profile/profile.h"

#include "predictor/report/profile/causes.h"
#include "predictor/report/profile/regions.h"
#include "predictor/report/profile/traffic.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The walk over one rank's steps. */
typedef struct {
    dperf_profile *profile;
    uint32_t rank;
    const dperf_rank_info *info;
    uint32_t chosen_region;
    uint32_t *place_of; /* for each site of the rank's events */
    dperf_pace pace;
    dperf_traffic_meter meter;
    dperf_region_state regions;
    dperf_lane *lane; /* or NULL */
    uint32_t previous_site;
} walk;

/* The step that it has come to. */
typedef struct {
    const dperf_step *step;
    dperf_replayed_step *simulated; /* or NULL */
    const dperf_traffic *traffic;
    dperf_times times;
    uint32_t site;
} visit;

static void add_call(dperf_entry *entry, const visit *at)
{
    dperf_times inside = at->times;
    inside.total = dperf_mpi_seconds(&inside);
    inside.compute = inside.measured;
    dperf_times_add(&entry->times, &inside);
    dperf_measure_add(&entry->seconds, inside.total);
    if (at->traffic->names_message) {
        dperf_measure_add(&entry->sizes, (double)at->traffic->size);
    }
    entry->sent += (double)at->traffic->sent;
    entry->received += (double)at->traffic->received;
}

static void count_site(const walk *self, const visit *at)
{
    dperf_profile *const profile = self->profile;
    dperf_entry *const call =
        dperf_tally_at(&profile->calls, (dperf_tally_key){.rank = self->rank, .subject = at->site});
    add_call(call, at);
    if (dperf_event_kind(&at->step->event) == DPERF_KIND_INIT) {
        return;
    }
    dperf_entry *const block = dperf_tally_at(
        &profile->blocks, (dperf_tally_key){.rank = self->rank, .subject = at->site, .other = self->previous_site});
    const double compute = at->times.compute - at->times.measured;
    dperf_times_add(&block->times, &(dperf_times){.total = compute, .compute = compute});
    dperf_measure_add(&block->seconds, compute);
    if (at->simulated) {
        call->replayed_steps++;
        call->replayed_waiting += at->times.waiting;
        block->replayed_steps++;
        at->simulated->call = 1 + (uint32_t)(call - profile->calls.entries.items);
        at->simulated->block = 1 + (uint32_t)(block - profile->blocks.entries.items);
    }
}

static void count_size(dperf_profile *profile, bool is_collective, uint64_t bytes)
{
    const uint64_t least = bytes ? UINT64_C(1) << (63 - __builtin_clzll(bytes)) : 0;
    dperf_measure_add(
        &dperf_tally_at(&profile->sizes, (dperf_tally_key){.subject = is_collective, .size = least})->sizes,
        (double)bytes);
}

static void count_messages(const walk *self, const visit *at)
{
    dperf_profile *const profile = self->profile;
    const dperf_traffic *const traffic = at->traffic;
    DPERF_EACH (hop, traffic->hops) {
        count_size(profile, false, hop->bytes);
        if (profile->matrix) {
            const size_t row = hop->from / profile->ranks_per_row;
            profile->matrix[row * profile->matrix_rows + hop->to / profile->ranks_per_row] += (double)hop->bytes;
        }
    }
    if (traffic->names_message && dperf_kind_is_collective(dperf_event_kind(&at->step->event))) {
        count_size(profile, true, traffic->size);
    }
    if (profile->options.by_message) {
        const dperf_tally_key key = {self->rank, at->step->event.call, (uint32_t)(traffic->partner + 1),
                                     dperf_innermost_region(&self->regions), traffic->size};
        add_call(dperf_tally_at(&profile->messages, key), at);
    }
}

static dperf_entry *region_entry(const walk *self, dperf_tally *tally, uint32_t region)
{
    return dperf_tally_at(tally, (dperf_tally_key){.rank = self->rank, .subject = region});
}

static void count_totals(const walk *self, const visit *at)
{
    dperf_profile *const profile = self->profile;
    dperf_rank_profile *const rank = &profile->ranks[self->rank];
    const dperf_timing *const timing = &at->step->timing;
    dperf_times_add(&rank->times, &at->times);
    const dperf_totals timed = dperf_timed_part(self->info, at->step);
    rank->run_ns += (double)timed.compute_ns;
    rank->skipped_ns += timed.skipped_ns;
    rank->sent += (double)at->traffic->sent;
    rank->received += (double)at->traffic->received;
    for (uint32_t i = 0; i < timing->counter_count && i < DPERF_MAX_COUNTERS; i++) {
        rank->counters[i] += (double)timing->counters[i];
    }
    DPERF_EACH (region, self->regions.open) {
        dperf_times_add(&region_entry(self, &profile->regions, *region)->times, &at->times);
    }
    if (profile->options.by_message) {
        dperf_times_add(&region_entry(self, &profile->innermost, dperf_innermost_region(&self->regions))->times,
                        &at->times);
    }
}

static bool is_in_chosen_region(const walk *self)
{
    return self->chosen_region == 0 || self->regions.depth_of[self->chosen_region] > 0;
}

/* A mark takes effect after its step, whose compute came before it. */
static void take_step(walk *self, const dperf_step *step, uint64_t index)
{
    dperf_profile *const profile = self->profile;
    visit at = {.step = step,
                .traffic = dperf_traffic_of(&self->meter, &step->event),
                .site = dperf_sites_find(profile->options.sites, step->event.call, self->place_of[step->event.site])};
    at.times = dperf_pace_step(&self->pace, step, index, &at.simulated);
    if (at.simulated) {
        at.simulated->site = at.site;
    }
    const bool counts = is_in_chosen_region(self);
    if (counts) {
        count_totals(self, &at);
        count_site(self, &at);
        count_messages(self, &at);
    }
    if (self->lane) {
        dperf_lane_add(self->lane, &(dperf_segment){counts ? at.times : (dperf_times){.total = at.times.total}, 1,
                                                    at.site, at.simulated || !profile->is_replayed});
    }
    const bool is_mark = dperf_event_kind(&step->event) == DPERF_KIND_MARK;
    const uint32_t entered = is_mark ? dperf_region_follow(&self->regions, &step->event) : 0;
    if (entered && is_in_chosen_region(self)) {
        region_entry(self, &profile->regions, entered)->seconds.count++;
    }
    self->previous_site = at.site;
}

static void walk_rank(dperf_profile *profile, const dperf_replayed *replayed, uint32_t rank)
{
    const dperf_rank_info *const info = dperf_trace_rank(profile->trace, rank);
    const char *const region = profile->options.region;
    walk self = {.profile = profile,
                 .rank = rank,
                 .info = info,
                 .chosen_region = region ? dperf_region_number(&profile->region_names, region) : 0,
                 .place_of = dperf_alloc(info->sites.count + 1, sizeof *self.place_of),
                 .pace = dperf_pace_new(profile->trace, rank, replayed),
                 .meter = dperf_traffic_meter_new(rank, profile->rank_count),
                 .regions = dperf_region_state_new(&profile->region_names, info)};
    DPERF_EACH (lane, profile->lanes) {
        self.lane = lane->rank == rank ? lane : self.lane;
    }
    dperf_cursor *const cursor = dperf_cursor_open(profile->trace, rank);
    const dperf_step *step;
    for (uint64_t index = 0; (step = dperf_cursor_next(cursor)); index++) {
        uint32_t *const place = &self.place_of[step->event.site];
        *place = *place ? *place : dperf_sites_place(profile->options.sites, info, step->event.site);
        take_step(&self, step, index);
    }
    profile->unmatched_exits += self.regions.unmatched;
    profile->unclosed_regions += self.regions.stack.count;
    dperf_cursor_close(cursor);
    dperf_region_state_free(&self.regions);
    dperf_traffic_meter_free(&self.meter);
    dperf_pace_free(&self.pace);
    free(self.place_of);
}

static dperf_rank_profile outline_rank(const dperf_trace *trace, const dperf_replayed *replayed, uint32_t rank)
{
    const dperf_totals totals = dperf_timed_totals(trace, rank);
    return (dperf_rank_profile){.times = replayed ? replayed->totals[rank] : dperf_recorded_times(totals),
                                .run_ns = (double)totals.compute_ns,
                                .skipped_ns = totals.skipped_ns};
}

static void add_time_off_core(dperf_profile *profile, uint32_t rank)
{
    dperf_rank_profile *const own = &profile->ranks[rank];
    const double wall_ns = (double)dperf_trace_rank(profile->trace, rank)->wall_ns;
    own->off_core = fmax(0, (wall_ns - own->run_ns) * 1e-9 - own->times.transfer);
    own->times.total += own->off_core;
}

/* Lanes are evenly spaced, but the rank that computes most stands for its neighbours. */
static void prepare_lanes(dperf_profile *profile, const dperf_replayed *replayed)
{
    uint32_t busiest = 0;
    double most = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        const double compute = outline_rank(profile->trace, replayed, rank).times.compute;
        busiest = compute > most ? rank : busiest;
        most = fmax(most, compute);
    }
    const uint32_t stride = (profile->rank_count + DPERF_MOST_LANES - 1) / DPERF_MOST_LANES;
    const uint32_t lanes = (profile->rank_count + stride - 1) / stride;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint32_t rank = busiest / stride == lane ? busiest : lane * stride;
        DPERF_PUSH(profile->lanes, dperf_lane_new(rank, dperf_trace_step_count(profile->trace, rank),
                                                  outline_rank(profile->trace, replayed, rank).times.total,
                                                  profile->options.most_segments / lanes));
    }
}

static void prepare_matrix(dperf_profile *profile)
{
    profile->ranks_per_row = (profile->rank_count + DPERF_MOST_MATRIX_ROWS - 1) / DPERF_MOST_MATRIX_ROWS;
    profile->matrix_rows = (profile->rank_count + profile->ranks_per_row - 1) / profile->ranks_per_row;
    profile->matrix = dperf_alloc((size_t)profile->matrix_rows * profile->matrix_rows, sizeof *profile->matrix);
}

dperf_profile dperf_profile_run(const dperf_trace *trace, const dperf_replayed *replayed,
                                const dperf_profile_options *options)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    dperf_profile profile = {.trace = trace,
                             .options = *options,
                             .is_replayed = replayed != NULL,
                             .has_jumps = replayed && replayed->has_jumps,
                             .rank_count = ranks,
                             .ranks = dperf_alloc(ranks, sizeof *profile.ranks),
                             .region_names = dperf_region_names(trace)};
    if (options->most_segments > 0 && ranks > 0) {
        prepare_lanes(&profile, replayed);
        prepare_matrix(&profile);
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (options->sites) {
            walk_rank(&profile, replayed, rank);
        } else {
            profile.ranks[rank] = outline_rank(trace, replayed, rank);
        }
        if (!replayed && !options->region) {
            add_time_off_core(&profile, rank);
        }
    }
    if (replayed && options->sites) {
        dperf_blame_waits(&profile, replayed);
        dperf_follow_critical_path(&profile, replayed);
    }
    return profile;
}

void dperf_profile_free(dperf_profile *profile)
{
    dperf_tally *const tallies[] = {&profile->calls, &profile->blocks,   &profile->regions, &profile->innermost,
                                    &profile->sizes, &profile->messages, &profile->waits};
    for (size_t i = 0; i < DPERF_COUNT(tallies); i++) {
        dperf_tally_free(tallies[i]);
    }
    DPERF_EACH (lane, profile->lanes) {
        free(lane->segments.items);
    }
    free(profile->lanes.items);
    free(profile->matrix);
    free(profile->ranks);
    dperf_strings_free(&profile->region_names);
}

void dperf_profile_warn(const dperf_profile *profile, dperf_strings *warnings)
{
    if (profile->unmatched_exits > 0) {
        dperf_strings_addf(warnings, "%" PRIu64 " calls of MPI_Pcontrol left a region that was not open, to no effect",
                           profile->unmatched_exits);
    }
    if (profile->unclosed_regions > 0) {
        dperf_strings_addf(warnings, "%" PRIu64 " entries to regions had no exit, and count until the end of the run",
                           profile->unclosed_regions);
    }
    if (profile->has_jumps && profile->options.sites) {
        dperf_strings_add(warnings, "the replay jumped over steady repeats, so the share of each call and region in "
                                    "transfer and waiting is estimated; --no-jump simulates them all");
    }
}

double dperf_profile_seconds(const dperf_profile *profile)
{
    double most = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        most = fmax(most, profile->ranks[rank].times.total);
    }
    return most;
}

dperf_rank_profile dperf_profile_sum(const dperf_profile *profile)
{
    dperf_rank_profile sum = {0};
    for (const dperf_rank_profile *rank = profile->ranks; rank != profile->ranks + profile->rank_count; rank++) {
        dperf_times_add(&sum.times, &rank->times);
        sum.off_core += rank->off_core;
        sum.run_ns += rank->run_ns;
        sum.skipped_ns += rank->skipped_ns;
        sum.sent += rank->sent;
        sum.received += rank->received;
    }
    return sum;
}

double dperf_profile_counter(const dperf_profile *profile, uint32_t rank, const char *name)
{
    const dperf_strings *const names = &dperf_trace_rank(profile->trace, rank)->counters;
    const dperf_rank_profile *const own = &profile->ranks[rank];
    for (size_t i = 0; profile->options.sites && i < names->count && i < DPERF_MAX_COUNTERS; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return own->counters[i];
        }
    }
    return NAN;
}

double dperf_profile_flops(const dperf_profile *profile, uint32_t rank)
{
    /* Which of the two counts vector operations in full depends on the CPU. fmax passes over a NAN. */
    const double counted =
        fmax(dperf_profile_counter(profile, rank, "PAPI_FP_OPS"), dperf_profile_counter(profile, rank, "PAPI_DP_OPS"));
    return counted * (1 + profile->ranks[rank].skipped_ns / fmax(1, profile->ranks[rank].run_ns));
}

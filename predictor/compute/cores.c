#include "predictor/compute/cores.h"

#include "predictor/compute/memory_model.h"
#include "predictor/compute/ratings.h"
#include "predictor/compute/seats.h"
#include "predictor/compute/storage.h"
#include "predictor/platform/properties.h"

#include <math.h>

/* Relative standard errors of the node model. The first two are from the published runs in docs/results.md, and the
 * others are assumed. */
static const double other_design_error = 0.23;
static const double more_threads_error =
    0.085; /* for each doubling: locks and caches that the recording did not show */
static const double other_memory_error = 0.2;
static const double unknown_design_error = 0.25;
static const double unknown_traffic_error = 0.25;
static const double split_error = 0.1; /* of a rank's compute, that may be on the wrong side of core and memory */

/* Of a page fault outside a virtual machine, where the recording may have paid several times as much. */
static const double bare_fault_cycles = 2000;

static const double notable_share = 0.1;
static const double probe_noise = 0.35;       /* between a probe of memory and a STREAM run on the same core */
static const double turn_noise = 0.02;        /* a smaller effect of taking turns on a core is not told from none */
static const double meeting_seconds = 0.6e-6; /* of a team, for each doubling of its threads */

typedef struct {
    const dperf_trace *trace;
    const dperf_machine *machine;
    const dperf_scenario *scenario;
    dperf_ratings ratings;
    bool is_calibrated;
    double probed_bandwidth;
    double *memory_shares; /* for each rank, as dperf_memory_share gives them */
    double *traffic;
    dperf_neighbours *alone; /* while each rank has one thread busy */
    dperf_neighbours *in_team;
    dperf_storage_model storage;
    /* Found on the way: */
    bool knows_traffic;
    bool has_teams;
    bool hides_contention;
} scaler;

typedef struct {
    dperf_seat recorded;
    dperf_seat target;
} seat_pair;

static uint32_t team_of(const dperf_rank_info *info)
{
    return info->team ? info->team : 1;
}

static bool is_same_cpu(const scaler *self, const dperf_rank_info *info)
{
    return self->is_calibrated || dperf_is_recording_cpu(&self->machine->node, info);
}

/* On the recording's own processor, the platform's figure for one core stands in for the probe of it. */
static dperf_seat recorded_seat(const scaler *self, const dperf_rank_info *info, uint32_t threads)
{
    const dperf_node_model *const node = &self->machine->node;
    dperf_seat seat = dperf_recording_seat(info, threads);
    double bandwidth = dperf_recorded_bandwidth(info, self->machine, self->is_calibrated, self->probed_bandwidth);
    const double stated = node->memory.count > 0 && node->memory.items[0].cores == 1
                              ? node->memory.items[0].bandwidth / node->memory_change
                              : 0;
    if (!self->is_calibrated && is_same_cpu(self, info) && fabs(log(stated / bandwidth)) < probe_noise) {
        bandwidth = stated;
    }
    if (bandwidth > 0) {
        seat.shared_bandwidth = bandwidth;
        seat.bandwidth = self->is_calibrated ? fmax(bandwidth, stated) : bandwidth;
    }
    return seat;
}

/* Without a figure, memory keeps pace with the core that the platform names, but not with a what-if on that core. */
static double unstated_slowdown(const scaler *self, double core_slowdown)
{
    const dperf_change speed = self->scenario->changes[DPERF_SPEED];
    return speed.value < 0 && !self->ratings.by_design ? core_slowdown * speed.factor : 1;
}

static seat_pair seats_of(const scaler *self, uint32_t rank, bool in_team)
{
    const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
    const dperf_node_model *const node = &self->machine->node;
    const dperf_neighbours *const neighbours = in_team ? &self->in_team[rank] : &self->alone[rank];
    const uint32_t threads = in_team ? team_of(info) : 1;
    seat_pair seats = {.recorded = recorded_seat(self, info, threads)};
    dperf_seat *const seat = &seats.target;
    *seat = seats.recorded;
    seat->turn_seconds = 0;
    seat->l2 *= neighbours->threads / dperf_recording_cores(info, threads);
    if (self->ratings.by_design && !is_same_cpu(self, info)) {
        seat->design = node->design;
        seat->vector_bits = node->design->pipe_bits;
        seat->bandwidth = seat->shared_bandwidth = node->design->core_gigabytes * 1e9;
        seat->latency = node->design->memory_latency_ns * 1e-9;
        seat->fault_cycles =
            fmin(seat->fault_cycles, bare_fault_cycles) * seats.recorded.design->general / node->design->general;
        seat->clock = node->clock;
    } else if (node->clock > 0 && !node->design) {
        seat->clock = node->clock;
    }
    const double slowdown = self->ratings.slowdowns[rank];
    const double memory_slowdown = unstated_slowdown(self, slowdown);
    seat->clock /= slowdown;
    seat->latency *= node->memory.count ? 1 : memory_slowdown;
    const double faster = node->memory.count ? node->memory_change : node->memory_change / memory_slowdown;
    seat->bandwidth *= faster;
    seat->shared_bandwidth *= faster;
    dperf_share_caches(seat, node, neighbours);
    dperf_share_memory(seat, node, neighbours);
    return seats;
}

static const dperf_signature *signature_of(const dperf_rank_info *info, uint32_t number)
{
    static const dperf_signature none;
    return number > 0 && number <= info->signatures.count ? &info->signatures.items[number - 1] : &none;
}

static double work_seconds(const dperf_totals *totals)
{
    return 1e-9 * ((double)(totals->compute_ns - totals->off_core_ns) + totals->skipped_ns);
}

/* Of one second of one thread's work. */
static dperf_work_price price_on(const scaler *self, uint32_t rank, const dperf_signature *signature,
                                 const seat_pair *seats)
{
    const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
    if (signature->traffic.count == 0) {
        const double share = fmax(0, self->memory_shares[rank]);
        const double core = dperf_core_ratio(signature, &seats->recorded, &seats->target);
        const double gap = seats->recorded.shared_bandwidth / seats->target.shared_bandwidth - core;
        const double total = core + share * gap;
        return (dperf_work_price){.core = total - share * (core + gap), .memory = share * (core + gap)};
    }
    dperf_seat own_core = seats->recorded;
    own_core.turn_seconds = 0;
    const dperf_timed_work in_turns = {signature, &seats->recorded, (double)info->data_bytes};
    const bool turns_matter = seats->recorded.turn_seconds > 0 &&
                              dperf_price_total(dperf_price_work(&in_turns, &own_core, 1)) < 1 - turn_noise;
    const dperf_timed_work work = {signature, turns_matter ? &seats->recorded : &own_core, (double)info->data_bytes};
    const double size = dperf_resized_by(info);
    const double timed = dperf_price_total(dperf_price_work(&work, work.seat, size));
    return dperf_price_add((dperf_work_price){0}, dperf_price_work(&work, &seats->target, size), 1 / timed);
}

/* The team's work is spread over its new threads with the same imbalance, unless they lack cores. */
static dperf_work_price price_stretch(const scaler *self, uint32_t rank, const dperf_signature *signature,
                                      const seat_pair seats[2])
{
    const double parallel = fmin(1, signature->parallel / DPERF_SHARE_UNIT);
    dperf_work_price price = {0};
    if (parallel < 1) {
        price = dperf_price_add(price, price_on(self, rank, signature, &seats[0]), 1 - parallel);
    }
    if (parallel > 0) {
        const double team = team_of(dperf_trace_rank(self->trace, rank));
        const double threads = self->scenario->threads ? self->scenario->threads : team;
        const double busy = fmin(1, fmax(1 / team, signature->busy / DPERF_SHARE_UNIT));
        const double cores = fmin(threads, self->in_team[rank].threads);
        const double span = threads > 1 ? fmax(team / threads, team * busy / cores) : team * busy;
        price = dperf_price_add(price, price_on(self, rank, signature, &seats[1]), parallel * span);
        /* A larger problem has the same meetings, further apart. */
        const double meetings = signature->meetings_per_second / dperf_resized_by(dperf_trace_rank(self->trace, rank));
        price.core += meetings * meeting_seconds * fmax(0, log2(threads / team));
    }
    return price;
}

/* What the rank takes from memory with the cache that it would have on a full node. */
static double traffic_of(const scaler *self, uint32_t rank)
{
    const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
    const dperf_seat seat = recorded_seat(self, info, 1);
    const double cache = dperf_cache_per_core(&self->machine->node) * self->machine->threads;
    dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
    dperf_trace_stretch_totals(self->trace, rank, totals);
    double bytes = 0;
    for (uint32_t i = 0; i <= DPERF_MAX_SIGNATURES; i++) {
        const dperf_timed_work work = {signature_of(info, i), &seat, (double)info->data_bytes};
        bytes += work_seconds(&totals[i]) * (work.signature->traffic.count > 0
                                                 ? dperf_traffic_past(&work, cache, dperf_resized_by(info))
                                                 : fmax(0, self->memory_shares[rank]) * seat.shared_bandwidth);
    }
    return bytes;
}

static void survey(scaler *self)
{
    const uint32_t ranks = self->machine->placement.ranks;
    self->is_calibrated = dperf_has_recording_model(&self->machine->platform, self->trace);
    self->probed_bandwidth = dperf_probed_bandwidth(self->trace);
    self->memory_shares = dperf_alloc(ranks, sizeof *self->memory_shares);
    self->traffic = dperf_alloc(ranks, sizeof *self->traffic);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
        bool has_traffic = false;
        DPERF_EACH (signature, info->signatures) {
            has_traffic |= signature->traffic.count > 0;
            self->has_teams |= signature->parallel > 0;
        }
        const double bandwidth =
            dperf_recorded_bandwidth(info, self->machine, self->is_calibrated, self->probed_bandwidth);
        self->memory_shares[rank] = has_traffic ? 0 : dperf_memory_share(self->trace, rank, bandwidth);
        self->knows_traffic |= self->memory_shares[rank] >= 0;
        self->traffic[rank] = traffic_of(self, rank);
    }
    self->alone = dperf_find_neighbours(self->machine, 1, self->traffic);
    self->in_team = dperf_find_neighbours(self->machine, self->machine->threads, self->traffic);
    self->storage = dperf_storage_model_new(self->trace, self->machine, self->scenario);
}

/* Relative to the rank's compute. A change of design errs on the work in the core, and one of memory on the rest. */
static double scale_error(const scaler *self, uint32_t rank, dperf_work_price price, const seat_pair *seats)
{
    const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
    const dperf_platform *const platform = &self->machine->platform;
    const double total = dperf_price_total(price);
    const double in_memory = total > 0 ? price.memory / total : 0;
    const double memory_change = fabs(log(seats->recorded.shared_bandwidth / seats->target.shared_bandwidth));
    const bool is_other = seats->target.design != seats->recorded.design;
    double error = is_other
                       ? hypot(other_design_error, dperf_knows_recording_design(info) ? 0 : unknown_design_error)
                       : fmin(other_memory_error, memory_change) * fmax(in_memory, fmin(in_memory * 4, split_error));
    error = hypot(
        error, is_same_cpu(self, info) ? 0 : (1 - in_memory) * dperf_platform_number(platform, "dperf/core-error", 0));
    const double more_threads = self->has_teams ? (double)self->scenario->threads / team_of(info) : 1;
    error = hypot(error, more_threads_error * log2(fmax(1, more_threads)));
    error = hypot(error, in_memory * dperf_platform_number(platform, "dperf/memory-error", 0));
    return hypot(error, self->memory_shares[rank] < 0 && self->machine->node.design
                            ? fmin(unknown_traffic_error * memory_change, 0.5)
                            : 0);
}

/* The same node must give the recorded digits, whatever the rounding of the way there and back. */
static double snapped(double scale)
{
    return fabs(scale - 1) < 1e-9 ? 1 : scale;
}

static void scale_rank(scaler *self, uint32_t rank, dperf_scaling *scaling)
{
    const dperf_machine *const machine = self->machine;
    const dperf_rank_info *const info = dperf_trace_rank(self->trace, rank);
    const seat_pair seats[2] = {seats_of(self, rank, false), seats_of(self, rank, true)};
    dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
    dperf_trace_stretch_totals(self->trace, rank, totals);
    dperf_core *const core = &scaling->cores[rank];
    *core = (dperf_core){.contended = machine->varies || dperf_machine_is_crowded(machine, rank),
                         .stretch_count = 1 + (uint32_t)fmin((double)info->signatures.count, DPERF_MAX_SIGNATURES)};
    dperf_work_price whole = {0};
    double recorded = 0;
    for (uint32_t i = 0; i < core->stretch_count; i++) {
        const dperf_signature *const signature = signature_of(info, i);
        const dperf_work_price price = price_stretch(self, rank, signature, seats);
        const double work = work_seconds(&totals[i]);
        const double off_core = 1e-9 * (double)totals[i].off_core_ns;
        const double io = dperf_storage_seconds(&self->storage, signature, &totals[i]);
        core->stretches[i] =
            (dperf_stretch_scale){snapped(dperf_price_total(price)) + (off_core > 0 || io == 0 ? 0 : io / work),
                                  off_core > 0 ? io / off_core : 1};
        whole = dperf_price_add(whole, price, work);
        recorded += work;
        dperf_limits_add_stretch(&scaling->limits, info, rank, signature,
                                 dperf_price_add((dperf_work_price){0}, price, work), io);
    }
    core->slowdown = recorded > 0 ? snapped(dperf_price_total(whole) / recorded) : core->stretches[0].work;
    dperf_limits_add_loops(&scaling->limits, info, rank, &seats[0].recorded, &seats[0].target, core->slowdown);
    scaling->error = fmax(scaling->error, hypot(self->ratings.error, scale_error(self, rank, whole, &seats[1])));
    self->hides_contention |= machine->node.memory.count == 0 &&
                              self->in_team[rank].on_node > info->host_ranks * team_of(info) &&
                              whole.memory > notable_share * dperf_price_total(whole);
}

static void explain(const scaler *self, dperf_strings *warnings)
{
    const dperf_change change = self->scenario->memory_bandwidth;
    const dperf_node_model *const node = &self->machine->node;
    const dperf_rank_info *const first = dperf_trace_rank(self->trace, 0);
    if (!self->knows_traffic && (change.value > 0 || change.factor != 1)) {
        dperf_strings_add(warnings,
                          "memory-bandwidth has no effect, because the trace does not tell what compute waits "
                          "for memory; record the program again with this dperf");
    } else if (!self->knows_traffic && self->ratings.by_design) {
        dperf_strings_add(warnings, "the trace does not tell what compute takes from memory, so caches and memory "
                                    "bandwidth are left out, and a full node may be far slower; record the program "
                                    "again with this dperf");
    }
    if (self->hides_contention) {
        dperf_strings_add(warnings, "nodes have more ranks than in the recording, and the platform does not give the "
                                    "memory bandwidth that they share; --set memory-bandwidth=100GBps gives one");
    }
    if (self->scenario->threads > 1 && !self->has_teams) {
        dperf_strings_add(warnings, "the trace has no work in threads, so --threads only gives each rank idle cores; "
                                    "record a build with OpenMP or pthreads");
    }
    if (self->ratings.by_design && !dperf_knows_recording_design(first)) {
        dperf_strings_add(warnings, "the design of the recording's cores is not known, so they are taken for Zen 3");
    }
    if (self->ratings.by_design && !self->is_calibrated && is_same_cpu(self, first) &&
        fabs(node->clock / (first->recorded_on.clock_mhz * 1e6) - 1) > notable_share) {
        dperf_strings_addf(warnings,
                           "the platform has the design and the nominal clock of the recording's processor, so it is "
                           "taken to run at the %.2f GHz that was measured there",
                           first->recorded_on.clock_mhz / 1e3);
    }
}

dperf_step_seconds dperf_stretches_seconds(const dperf_core *core, const dperf_totals totals[DPERF_MAX_SIGNATURES + 1])
{
    dperf_step_seconds sum = {0};
    for (uint32_t i = 0; i <= DPERF_MAX_SIGNATURES; i++) {
        const dperf_step_seconds seconds =
            dperf_scaled_seconds(core, i, totals[i].compute_ns, totals[i].off_core_ns, totals[i].skipped_ns);
        sum.work += seconds.work;
        sum.off_core += seconds.off_core;
    }
    return sum;
}

bool dperf_scale_cores(dperf_scaling *scaling, const dperf_trace *trace, const dperf_machine *machine,
                       const dperf_scenario *scenario, dperf_strings *warnings, dperf_error *error)
{
    const uint32_t ranks = machine->placement.ranks;
    scaler self = {.trace = trace, .machine = machine, .scenario = scenario};
    const bool valid = dperf_rate_cores(&self.ratings, trace, machine, scenario, warnings, error);
    *scaling = (dperf_scaling){.cores = dperf_alloc(ranks, sizeof *scaling->cores)};
    if (valid) {
        survey(&self);
        for (uint32_t rank = 0; rank < ranks; rank++) {
            scale_rank(&self, rank, scaling);
        }
        dperf_limits_finish(&scaling->limits, ranks);
        scaling->is_other_design = self.ratings.by_design &&
                                   machine->node.design != dperf_recording_seat(dperf_trace_rank(trace, 0), 1).design;
        explain(&self, warnings);
    }
    free(self.ratings.slowdowns);
    free(self.memory_shares);
    free(self.traffic);
    free(self.alone);
    free(self.in_team);
    return valid;
}

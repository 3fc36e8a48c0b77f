#include "runtime/native/sampler_costs.h"

#include "common/protocol/plan.h"

#include <math.h>

enum {
    LEAST_CALLS = 3,
    LEAST_SERIES = 8,
    MOST_KINDS = 4096,
    /* After this many smooth novelties the loop's bounds are taken to drift, as in a factorisation, and its calls count
     * as one kind. */
    DRIFT_EVIDENCE = 8
};

static const double LEAST_TIMING_NS = 1e6;
static const double MOST_TIMING_NS = 6e6;
static const double SMOOTH_CHANGE = 0.25;
static const double DRIFT_REACH = 0.06; /* in trips, from the last call that was timed */
/* The error of a price that only one timing supports, unless other timings of the kind say more. */
static const double LONE_TIMING_ERROR = 0.05;
/* All timings fall in one moment of the machine, whose speed wanders. So the noise between them is taken not to average
 * out, up to this much; beyond it, it is the loop's own unevenness, which does. */
static const double MOST_LASTING_NOISE = 0.1;
/* Denormal operands take from no time to a hundred times longer, by processor. */
static const double DENORMAL_ERROR = 0.25;
/* How much of such data the cache keeps can go on changing for seconds. */
static const double CACHE_EDGE_ERROR = 0.15;
static const double NINETY_PERCENT = 1.645;

static void add_moment(dperf_moments *moments, double value)
{
    *moments = (dperf_moments){moments->count + 1, moments->sum + value, moments->squares + value * value};
}

static double relative_spread(const dperf_moments *moments)
{
    const double mean = moments->sum / moments->count;
    return sqrt(fmax(0, moments->squares - moments->count * mean * mean) / (moments->count - 1)) / mean;
}

static bool is_within(const dperf_moments *moments, double least_count, double epsilon)
{
    return moments->count >= least_count && NINETY_PERCENT * relative_spread(moments) <= epsilon * sqrt(moments->count);
}

static bool is_drifting(const dperf_loop_cost *loop)
{
    return loop->smooth_novelties >= DRIFT_EVIDENCE;
}

/* Ends the kind's run of skipped calls, now that the timing after it is complete or will not come. */
static void settle_kind(dperf_ledger *ledger, dperf_loop_cost *loop, dperf_kind_cost *kind)
{
    const double fresh = kind->fresh_iterations ? kind->fresh_ns / (double)kind->fresh_iterations : 0;
    if (kind->estimate) {
        double *const price = &ledger->estimates.items[kind->estimate - 1].ns_per_unit;
        const double usual =
            kind->settled_rates.count >= LEAST_CALLS ? relative_spread(&kind->settled_rates) : LONE_TIMING_ERROR;
        const double error = fresh > 0 ? fabs(fresh - *price) / 2 : usual * *price;
        *price = fresh > 0 ? (*price + fresh) / 2 : *price;
        loop->skipped_ns += *price * (double)kind->skipped_iterations;
        loop->squared_stretches += pow(*price * (double)kind->skipped_iterations, 2);
        /* Each timing serves two runs of calls, whose errors therefore add up rather than cancel. */
        loop->variance += (fresh > 0 ? 2 : 1) * pow(error * (double)kind->skipped_iterations, 2);
    }
    if (fresh > 0) {
        kind->rate = fresh;
        add_moment(&kind->settled_rates, fresh);
    }
    kind->estimate = 0;
    kind->skipped_iterations = kind->fresh_iterations = 0;
    kind->fresh_ns = 0;
    kind->fresh_rates = (dperf_moments){0};
}

static void settle_kinds(dperf_ledger *ledger, dperf_loop_cost *loop)
{
    DPERF_EACH (kind, loop->kinds) {
        settle_kind(ledger, loop, kind);
    }
}

dperf_kind_cost *dperf_kind_of_call(dperf_ledger *ledger, dperf_loop_cost *loop, uint64_t trips, uint64_t key)
{
    loop->last_was_new = false;
    if (loop->last_kind && trips == loop->last_trips && key == loop->last_key) {
        return loop->last_kind;
    }
    if (loop->kinds.count == MOST_KINDS) {
        settle_kinds(ledger, loop);
        loop->kinds.count = 0;
        dperf_map_free(&loop->kind_by_key);
    }
    /* Without loops inside, an iteration costs about the same at any nearby length: two kinds for each doubling. */
    const uint32_t magnitude = 63 - (uint32_t)__builtin_clzll(trips | 2);
    const bool is_flat = !(loop->flags & (DPERF_PLAN_HAS_INSIDE | DPERF_PLAN_THREADED));
    const uint64_t name = dperf_hash_mix(key, is_flat ? trips >> (magnitude - 1) << (magnitude - 1) : trips);
    const uint32_t fresh = (uint32_t)loop->kinds.count;
    const uint32_t *const known = dperf_map_find(&loop->kind_by_key, name);
    const uint32_t index = known ? *known : dperf_map_intern(&loop->kind_by_key, is_drifting(loop) ? 0 : name, fresh);
    if (index == fresh) {
        DPERF_PUSH(loop->kinds, (dperf_kind_cost){.drifts = is_drifting(loop)});
        loop->last_was_new = true;
    }
    loop->last_key = key;
    loop->last_trips = trips;
    return loop->last_kind = &loop->kinds.items[index];
}

bool dperf_kind_covers(const dperf_kind_cost *kind, uint64_t trips)
{
    return kind->is_known &&
           (!kind->drifts || fabs((double)trips - (double)kind->trips) <= DRIFT_REACH * (double)kind->trips);
}

bool dperf_kind_is_settled(const dperf_ledger *ledger, const dperf_kind_cost *kind)
{
    return is_within(&kind->settled_rates, LEAST_SERIES, ledger->epsilon);
}

void dperf_note_call(const dperf_ledger *ledger, dperf_loop_cost *loop, dperf_kind_cost *kind, uint64_t trips,
                     double ns, bool is_typical)
{
    const double rate = ns / (double)trips;
    const bool is_smooth = fabs(rate - loop->last_rate) <= SMOOTH_CHANGE * rate;
    if (!is_drifting(loop)) {
        loop->smooth_novelties = loop->last_was_new && is_smooth ? loop->smooth_novelties + 1 : 0;
    }
    loop->last_rate = rate;
    loop->last_timed_trips = trips;
    kind->rate = is_typical || !kind->is_known ? rate : kind->rate;
    if (!is_typical) {
        return;
    }
    kind->trips = trips;
    kind->fresh_ns += ns;
    kind->fresh_iterations += trips;
    add_moment(&kind->fresh_rates, rate);
    const bool is_precise =
        kind->fresh_ns >= LEAST_TIMING_NS && is_within(&kind->fresh_rates, LEAST_CALLS, ledger->epsilon);
    kind->is_known |= is_precise || kind->fresh_ns >= MOST_TIMING_NS;
}

static uint32_t add_estimate(dperf_ledger *ledger, const dperf_loop_cost *loop, double rate)
{
    DPERF_PUSH(ledger->estimates, (dperf_estimate){loop->progress.index, rate});
    return (uint32_t)ledger->estimates.count - 1;
}

double dperf_skip_call(dperf_ledger *ledger, dperf_loop_cost *loop, dperf_kind_cost *kind, uint64_t trips)
{
    if (kind->fresh_iterations || !kind->estimate) {
        settle_kind(ledger, loop, kind);
        kind->estimate = add_estimate(ledger, loop, kind->rate) + 1;
        kind->stretch = ledger->stretch - 1;
    }
    if (kind->stretch != ledger->stretch) {
        kind->stretch = ledger->stretch;
        kind->slot = ledger->skips.count;
        DPERF_PUSH(ledger->skips, (dperf_skip){kind->estimate - 1, 0});
    }
    ledger->skips.items[kind->slot].units += trips;
    kind->skipped_iterations += trips;
    return kind->rate * (double)trips;
}

void dperf_skip_iterations(dperf_ledger *ledger, dperf_loop_cost *loop, uint64_t iterations, double ns, double variance,
                           uint32_t samples)
{
    DPERF_PUSH(ledger->skips, (dperf_skip){add_estimate(ledger, loop, ns / (double)iterations), iterations});
    loop->skipped_ns += ns;
    loop->variance += variance;
    loop->squared_stretches += ns * ns / fmax(1, samples);
}

void dperf_settle_loop(dperf_ledger *ledger, dperf_loop_cost *loop)
{
    settle_kinds(ledger, loop);
    const double of_mean = loop->skipped_ns > 0 ? sqrt(loop->variance) / loop->skipped_ns : 0;
    const double of_one_timing = loop->skipped_ns > 0 ? sqrt(loop->variance / loop->squared_stretches) : 0;
    const double sampled = fmax(of_mean, fmin(of_one_timing, MOST_LASTING_NOISE));
    loop->block.bytes =
        loop->weighed_bytes * ((double)loop->block.run_ns + loop->skipped_ns) / fmax(1, loop->weighed_ns);
    loop->block.weighed = loop->is_weighed;
    loop->block.relative_error =
        hypot(hypot(sampled, loop->met_denormals ? DENORMAL_ERROR : 0), loop->fills_last_cache ? CACHE_EDGE_ERROR : 0);
}

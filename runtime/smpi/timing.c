#include "runtime/smpi/timing.h"

#include "common/protocol/plan.h"
#include "runtime/recorder/clock.h"
#include "runtime/sampler/float_flags.h"
#include "runtime/sampler/sampler_chunks.h"
#include "runtime/sampler/sampler_pages.h"
#include "runtime/smpi/caches.h"
#include "runtime/smpi/folding.h"
#include "runtime/smpi/ranks.h"
#include "runtime/smpi/timeline.h"

#include <math.h>

/* A rank cannot push a loop's data out of the cache in less time than this, however much memory it has. */
static const double BRIEF_PERIOD_NS = 200e3;
static const double DENORMAL_ERROR = 0.25;
/* A loop is weighed once the ranks together have spent in it so many times what that takes. */
static const double WEIGHING_RETURN = 8;
static const double WEIGHING_NS_PER_RANK = 50e3;

/* What a shortened loop computes steers nothing, so it may as well run twice. */
typedef enum {
    WARMING, /* a whole run that is not timed */
    WHOLE,
    CHUNKED,
    WEIGHING /* a piece that shows how much memory the loop uses */
} pass;

static struct {
    dperf_chunk_settings settings;
    const dperf_priced_call *call;
    dperf_findings *findings;
    double weighed_ns;
    dperf_way way;
    pass pass;
    bool minds_nans;
    bool has_met_nans; /* in any loop so far */
    bool is_repeated;
    uint64_t began_ns;
    dperf_thread_reading start; /* of the piece */
    uint64_t faults;            /* in this pass */
    double own_touches_ns;      /* of the rank's own memory, in passes that do not count */
    dperf_chunks chunks;
    dperf_page_map page_map;
} timing;

void dperf_timing_prepare(double epsilon, double share)
{
    timing.settings = (dperf_chunk_settings){.epsilon = epsilon, .share = share};
}

bool dperf_timing_was_in_chunks(void)
{
    return timing.way == DPERF_WAY_CHUNK;
}

static dperf_way run_piece(struct dperf_loop *record)
{
    record->from = timing.pass == CHUNKED ? timing.chunks.from : 0;
    record->to = timing.pass == CHUNKED ? timing.chunks.to : timing.call->trips;
    dperf_clear_float_flags();
    timing.start = dperf_read_at_start();
    return timing.way;
}

static dperf_way begin_pass(struct dperf_loop *record, pass next)
{
    timing.pass = next;
    timing.faults = 0;
    if (next == CHUNKED) {
        timing.settings.seed++;
        dperf_chunks_start(&timing.chunks, timing.settings);
    }
    return run_piece(record);
}

static bool is_worth_weighing(double ns)
{
    return !timing.findings->is_weighed &&
           ldexp(ns, (int)timing.call->epoch) * dperf_rank_count >
               WEIGHING_RETURN * (dperf_footprint_cost_ns() + WEIGHING_NS_PER_RANK * dperf_rank_count);
}

/* Of a long call only a part in the middle runs. */
static dperf_way begin_weighing(struct dperf_loop *record, double ns)
{
    timing.findings->is_weighed = true;
    if (dperf_caches_hold_rank()) {
        return DPERF_WAY_PLAIN;
    }
    const uint64_t trips = timing.call->trips;
    const uint64_t size = (uint64_t)ceil((double)trips * fmin(1, DPERF_WHOLE_CALL_NS / ns));
    record->from = (trips - size) / 2;
    record->to = record->from + size;
    timing.pass = WEIGHING;
    timing.weighed_ns = ns * (double)size / (double)trips;
    dperf_footprint_start();
    return DPERF_WAY_CHUNK;
}

dperf_way dperf_timing_begin(struct dperf_loop *record, const dperf_priced_call *call, uint32_t flags,
                             dperf_findings *findings)
{
    timing.findings = findings;
    timing.call = call;
    timing.began_ns = dperf_wall_ns();
    timing.is_repeated = false;
    timing.own_touches_ns = 0;
    timing.minds_nans = flags & DPERF_PLAN_MINDS_NANS;
    timing.settings.trips = call->trips;
    timing.settings.is_irregular = flags & DPERF_PLAN_IRREGULAR;
    timing.settings.is_threaded = flags & DPERF_PLAN_THREADED;
    pass first = call->expected_ns > 0 && call->expected_ns < DPERF_WHOLE_CALL_NS ? WHOLE : CHUNKED;
    if (first == WHOLE && call->period_ns > 0 && call->period_ns < BRIEF_PERIOD_NS && !dperf_caches_hold_rank()) {
        first = WARMING;
    } else if (call->expected_ns > 0) {
        dperf_caches_prepare(call->expected_ns, false);
    }
    timing.way = first == WHOLE && !is_worth_weighing(call->expected_ns) ? DPERF_WAY_WHOLE : DPERF_WAY_CHUNK;
    if (flags & DPERF_PLAN_INDIVISIBLE) {
        first = WHOLE;
        timing.way = DPERF_WAY_WHOLE;
    }
    return begin_pass(record, first);
}

/* Returns whether there is another chunk. Skipped iterations would have touched pages, which must not stay zero. */
static bool next_chunk(dperf_piece_cost cost)
{
    if (dperf_chunks_next(&timing.chunks, cost)) {
        if (timing.chunks.phase != DPERF_IN_ORDER && timing.faults > 0 && timing.page_map.count == 0) {
            dperf_page_map_take(&timing.page_map);
        }
        return true;
    }
    dperf_page_map_fill(&timing.page_map, dperf_chunks_left_out(&timing.chunks).pages);
    return false;
}

dperf_way dperf_timing_next(struct dperf_loop *record)
{
    if (timing.pass == WEIGHING) {
        timing.findings->bytes_per_ns = dperf_footprint_end(dperf_rank_count) / timing.weighed_ns;
        return DPERF_WAY_PLAIN;
    }
    const dperf_thread_reading end = dperf_read_at_end();
    double ns = fmax(1, dperf_own_ns(&timing.start, &end));
    bool met_nans = false;
    dperf_note_float_flags(&met_nans, &timing.findings->met_denormals);
    timing.has_met_nans |= met_nans;
    /* No later timing is as true as those that were made before there were NaNs. */
    const bool keeps_its_price = timing.has_met_nans && timing.minds_nans && timing.call->expected_ns > 0;
    timing.findings->met_nans |= met_nans && !keeps_its_price;
    const uint64_t faults = end.faults - timing.start.faults;
    timing.faults += faults;
    double error = 0;
    if (timing.pass == CHUNKED) {
        if (next_chunk((dperf_piece_cost){.ns = ns, .real_ns = ns, .pages = faults})) {
            return run_piece(record);
        }
        const dperf_left_out left = dperf_chunks_left_out(&timing.chunks);
        ns = timing.chunks.total.ns + left.ns;
        error = sqrt(left.variance) / ns;
    }
    /* The first touch of shared arrays is charged apart, and a short call in pieces is no measure of one in a piece. */
    const uint64_t shared_pages = timing.faults > 0 ? dperf_folding_note_touches() : 0;
    const bool is_spoilt =
        timing.pass == WARMING || shared_pages > 0 || (timing.pass == CHUNKED && ns < DPERF_WHOLE_CALL_NS);
    if (is_spoilt && !timing.is_repeated && timing.way == DPERF_WAY_CHUNK) {
        timing.is_repeated = true;
        timing.own_touches_ns = fmax(0, (double)timing.faults - (double)shared_pages) * dperf_page_touch_ns();
        if (timing.pass == CHUNKED && shared_pages == 0) {
            dperf_caches_prepare(ns, true);
        }
        return begin_pass(record, ns < DPERF_WHOLE_CALL_NS ? WHOLE : CHUNKED);
    }
    ns = fmax(ns - fmin((double)shared_pages, (double)timing.faults) * dperf_page_touch_ns(),
              fmin(ns, timing.call->expected_ns));
    dperf_note_timing(timing.call, keeps_its_price ? timing.call->expected_ns : fmax(1, ns) + timing.own_touches_ns,
                      hypot(error, timing.findings->met_denormals ? DENORMAL_ERROR : 0),
                      (double)(dperf_wall_ns() - timing.began_ns));
    return timing.way == DPERF_WAY_CHUNK && is_worth_weighing(ns) ? begin_weighing(record, ns) : DPERF_WAY_PLAIN;
}

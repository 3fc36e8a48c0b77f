#include "runtime/native/sampler_calls.h"

#include "common/probes/system_facts.h"
#include "common/protocol/plan.h"
#include "runtime/native/sampler_model.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/contention.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/recorder.h"
#include "runtime/sampler/float_flags.h"
#include "runtime/sampler/sampler_chunks.h"
#include "runtime/sampler/sampler_pages.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum {
    DEEPEST_NEST = 16,
    TINY_EVIDENCE = 3,
    STRETCHES_BETWEEN_ASKING = 64,
    WEIGHED_SAMPLE = 3,
    /* A loop is weighed once it has taken this many times what weighing does; sooner while that has cost little. */
    WEIGHING_RETURN = 50,
    EARLY_WEIGHING_RETURN = 8,
    CLOCK_TRIALS = 32,
    /* A kind that no window has met for this many gaps is timed by itself. */
    MOST_MISSED_GAPS = 4
};

/* A shorter call is not worth asking about. */
static const double TINY_CALL_NS = 700;
/* The same where asking makes a team of threads wait at barriers. */
static const double TINY_TEAM_CALL_NS = 50e3;
/* A shorter one is not worth a system call to look for page faults. */
static const double SHORT_CALL_NS = 50e3;
static const double SURELY_WHOLE_NS = 2e6;
static const double LEAST_WEIGHED_NS = 100e6;
static const double EARLY_WEIGHING_NS = 40e6;
/* A longer one makes up for cold caches by itself. */
static const double SELF_WARMING_NS = 1e6;
/* One iteration may take this many times the mean, and this much more for its cold caches. */
static const double SURPRISING_PROBE = 4;
static const double COLD_PROBE_NS = 5e3;

typedef enum {
    TIMED,  /* in full, because it may not be shortened */
    PRICED, /* the same, but the cost model gives its time */
    WHOLE,
    CHUNKED,
    PROBED /* one iteration shows whether the others may be priced from calls with other keys */
} frame_mode;

typedef struct {
    struct dperf_loop *record;
    dperf_kind_cost *kind;
    uint64_t trips;
    frame_mode mode;
    bool is_plain; /* loops under it run as written */
    bool is_typical;
    bool counts_pages;
    bool was_interrupted;
    bool is_weighed; /* the piece's footprint is being taken */
    size_t first_muted;
    /* At the start of the piece. */
    uint64_t start_ns;
    uint64_t pages;
    double own_ns;
    double skipped_ns;
    double inner_ns;
    dperf_page_map page_map;
    dperf_chunks chunks;
} frame;

typedef struct {
    struct dperf_loop *record;
    unsigned long least_trips;
} muted_loop;

dperf_sampling dperf_sampling_state;
static DPERF_THREAD_LOCAL bool is_sampled_thread;

static struct {
    frame frames[DEEPEST_NEST];
    uint32_t depth;
    bool is_skipping;
    bool has_skipped;
    bool has_met_nans;  /* on stale values, from where they may have spread to any loop */
    double skipped_ns;  /* all so far, as first priced */
    double clock_ns;    /* that a reading takes */
    double weighing_ns; /* all so far */
    int (*in_parallel)(void);
    int (*parallel_level)(void);
    DPERF_ARRAY(muted_loop) muted;         /* until the piece around them ends */
    DPERF_ARRAY(struct dperf_loop *) tiny; /* until the next window */
} calls;

/* Whether the piece runs as written, after work before it was left out. */
static bool may_be_stale(const frame *top)
{
    return top->is_plain && (dperf_sampling_state.windows.board->has_skipped ||
                             (top->mode == CHUNKED && top->chunks.phase != DPERF_IN_ORDER));
}

static void note_first_skip(void)
{
    const uint64_t start = dperf_compute_ns();
    calls.has_skipped = true;
    dperf_sampling_state.windows.board->has_skipped = 1;
    close(open(dperf_sampling_state.skipped_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    dperf_sampling_state.own_ns += (double)(dperf_compute_ns() - start);
}

static void count_skipped(double ns)
{
    calls.skipped_ns += ns;
    if (!calls.has_skipped) {
        note_first_skip();
    }
}

static void unmute(const frame *top)
{
    while (calls.muted.count > top->first_muted) {
        const muted_loop *const loop = &calls.muted.items[--calls.muted.count];
        loop->record->least_trips = loop->least_trips;
    }
}

/* Once for each loop that matters, one piece shows how much memory it moves in a given time. */
static bool is_worth_weighing(const frame *top, dperf_way way)
{
    dperf_loop_cost *const loop = top->record->state;
    const bool is_chunk = top->mode == CHUNKED;
    if (loop->is_weighed || way == DPERF_WAY_INSIDE ||
        (is_chunk && (top->chunks.phase != DPERF_TIMING || top->chunks.samples != WEIGHED_SAMPLE))) {
        return false;
    }
    const double unsettled = top->kind ? top->kind->rate * (double)top->kind->skipped_iterations : 0;
    const double ns = (double)loop->block.run_ns + loop->skipped_ns + unsettled +
                      (is_chunk ? dperf_chunks_left_out(&top->chunks).ns : 0);
    if (ns < LEAST_WEIGHED_NS) {
        return false;
    }
    const double cost = dperf_footprint_cost_ns();
    loop->is_weighed =
        ns > cost * (calls.weighing_ns + cost < EARLY_WEIGHING_NS ? EARLY_WEIGHING_RETURN : WEIGHING_RETURN);
    calls.weighing_ns += loop->is_weighed ? cost : 0;
    return loop->is_weighed;
}

/* Starts the clock on the frame's next piece. `since` is when the sampler's own work began. */
static int run_piece(frame *top, uint64_t since)
{
    const bool descends = top->mode == CHUNKED ? top->chunks.descends : top->mode == TIMED;
    dperf_way way = DPERF_WAY_WHOLE;
    if (top->mode == CHUNKED) {
        top->record->from = top->chunks.from;
        top->record->to = top->chunks.to;
        way = descends ? DPERF_WAY_INSIDE : DPERF_WAY_CHUNK;
    } else if (top->mode == TIMED &&
               (((const dperf_loop_cost *)top->record->state)->flags & DPERF_PLAN_SHORTEN_INSIDE)) {
        top->record->from = 0;
        top->record->to = ~0UL;
        way = DPERF_WAY_INSIDE;
    }
    top->is_plain = !descends;
    top->pages = top->counts_pages ? dperf_pages_touched() : 0;
    top->skipped_ns = calls.skipped_ns;
    top->inner_ns = 0;
    top->is_weighed = is_worth_weighing(top, way);
    if (top->is_weighed) {
        dperf_footprint_start();
    }
    if (may_be_stale(top)) {
        dperf_clear_float_flags();
    }
    top->start_ns = dperf_compute_ns();
    top->own_ns = dperf_sampling_state.own_ns += (double)(top->start_ns - since) + calls.clock_ns;
    return (int)way;
}

/* No later timing is as true as those that were made before there were NaNs. */
static bool keeps_its_price(const dperf_loop_cost *loop, const dperf_kind_cost *kind)
{
    return calls.has_met_nans && (loop->flags & DPERF_PLAN_MINDS_NANS) && kind && kind->is_known;
}

static dperf_piece_cost end_piece(frame *top, uint64_t now)
{
    dperf_loop_cost *const loop = top->record->state;
    const double real_ns =
        fmax(1, (double)(now - top->start_ns) - calls.clock_ns - (dperf_sampling_state.own_ns - top->own_ns));
    if (may_be_stale(top)) {
        bool met_nans = false;
        dperf_note_float_flags(&met_nans, &loop->met_denormals);
        calls.has_met_nans |= met_nans;
        loop->met_nans |= met_nans && !keeps_its_price(loop, top->kind);
    }
    unmute(top);
    if (top->is_weighed) {
        loop->weighed_bytes = dperf_footprint_end(dperf_sampling_state.ranks_on_node);
        loop->weighed_ns = top->mode == WHOLE ? fmin(real_ns, top->kind->rate * (double)top->trips) : real_ns;
        top->is_typical = false;
        const double caches =
            loop->weighed_bytes * dperf_sampling_state.ranks_on_node / fmax(1, (double)dperf_cache_bytes(3));
        loop->fills_last_cache =
            top->mode == CHUNKED && top->chunks.to - top->chunks.from == 1 && caches > 0.7 && caches < 1.5;
    }
    loop->block.run_ns += top->was_interrupted ? 0 : (uint64_t)real_ns;
    return (dperf_piece_cost){real_ns + calls.skipped_ns - top->skipped_ns, real_ns, top->inner_ns,
                              top->counts_pages ? dperf_pages_touched() - top->pages : 0, top->is_weighed};
}

/* Lets calls as short as this one pass without asking. */
static void note_length(struct dperf_loop *record, uint64_t trips, double ns)
{
    dperf_loop_cost *const loop = record->state;
    const double tiny_ns = loop->flags & DPERF_PLAN_OF_TEAM ? TINY_TEAM_CALL_NS : TINY_CALL_NS;
    loop->tiny_calls = ns < tiny_ns ? loop->tiny_calls + 1 : 0;
    if (loop->tiny_calls >= TINY_EVIDENCE) {
        if (record->least_trips == 1) {
            DPERF_PUSH(calls.tiny, record);
        }
        record->least_trips =
            (loop->flags & DPERF_PLAN_HAS_INSIDE) ? trips + 1 : (unsigned long)((double)trips * tiny_ns / ns) + 1;
        loop->tiny_calls = 0;
    }
}

/* Their calls may have grown. */
static void ask_tiny_loops_again(void)
{
    while (calls.tiny.count) {
        calls.tiny.items[--calls.tiny.count]->least_trips = 1;
    }
}

static void credit_outer_loop(double ns)
{
    if (calls.depth > 0 && ns >= TINY_CALL_NS) {
        calls.frames[calls.depth - 1].inner_ns += ns;
    }
}

static void end_call(const frame *top, dperf_piece_cost cost, bool is_typical)
{
    dperf_sampling *const state = &dperf_sampling_state;
    dperf_loop_cost *const loop = top->record->state;
    dperf_note_call(&state->ledger, loop, top->kind, top->trips, cost.ns,
                    is_typical && !keeps_its_price(loop, top->kind));
    top->kind->sampling_ns = cost.real_ns;
    top->kind->timed_at = is_typical ? state->windows.now + cost.ns : top->kind->timed_at;
    /* Loops inside have been charged already. */
    const double own_share = 1 - fmin(1, cost.inner_ns / cost.ns);
    dperf_windows_charge(&state->windows, cost.ns * own_share, cost.real_ns * own_share,
                         dperf_kind_is_settled(&state->ledger, top->kind));
    note_length(top->record, top->trips, cost.ns);
}

/* Returns the time of the whole call. */
static double end_chunks(frame *top)
{
    dperf_loop_cost *const loop = top->record->state;
    const dperf_chunks *const chunks = &top->chunks;
    const dperf_left_out left = dperf_chunks_left_out(chunks);
    dperf_page_map_fill(&top->page_map, left.pages);
    if (left.iterations) {
        dperf_skip_iterations(&dperf_sampling_state.ledger, loop, left.iterations, left.ns, left.variance,
                              chunks->samples);
        count_skipped(left.ns);
    }
    loop->block.iterations_run += top->trips - left.iterations;
    dperf_piece_cost cost = chunks->total;
    cost.ns += left.ns;
    /* A short call in pieces is no measure of one in a piece, and page faults come only once. */
    const bool is_typical = cost.ns > DPERF_WHOLE_CALL_NS && !chunks->descends &&
                            chunks->first_touch_ns + left.pages * DPERF_PAGE_FAULT_NS < cost.ns / 50;
    end_call(top, cost, is_typical);
    return cost.ns;
}

/* An empty last chunk, which leaves the loop's indexes where the full loop does. */
static dperf_way skip_to_end(struct dperf_loop *record, uint64_t trips)
{
    record->from = record->to = trips;
    calls.is_skipping = true;
    return DPERF_WAY_CHUNK;
}

/* All the time that it took counts as the sampler's own. */
static int end_priced_call(frame *top, uint64_t now)
{
    unmute(top);
    calls.depth--;
    note_length(top->record, top->trips, (double)(now - top->start_ns));
    dperf_sampling_state.own_ns = top->own_ns + (double)(dperf_compute_ns() - top->start_ns) + calls.clock_ns;
    return DPERF_WAY_PLAIN;
}

/* Far more work than expected makes the rest of the call run, and its time count as it is. */
static int end_probe(frame *top, uint64_t now)
{
    dperf_sampling *const state = &dperf_sampling_state;
    dperf_loop_cost *const loop = top->record->state;
    const double ns = (double)(now - top->start_ns);
    if (top->record->to == 1 && ns > SURPRISING_PROBE * top->kind->rate + COLD_PROBE_NS) {
        top->record->from = 1;
        top->record->to = top->trips;
        return DPERF_WAY_CHUNK;
    }
    unmute(top);
    calls.depth--;
    double call_ns = ns;
    if (top->record->to == 1) {
        call_ns = dperf_skip_call(&state->ledger, loop, top->kind, top->trips);
        count_skipped(call_ns);
        state->own_ns = top->own_ns + (double)(dperf_compute_ns() - top->start_ns) + calls.clock_ns;
    } else {
        loop->block.iterations_run += top->trips;
        loop->block.run_ns += (uint64_t)ns;
    }
    state->windows.now += call_ns;
    credit_outer_loop(call_ns);
    return (int)skip_to_end(top->record, top->trips);
}

static int start_probe(struct dperf_loop *record, dperf_kind_cost *kind, uint64_t trips)
{
    frame *const top = &calls.frames[calls.depth++];
    top->record = record;
    top->kind = kind;
    top->trips = trips;
    top->mode = PROBED;
    top->is_plain = true;
    top->first_muted = calls.muted.count;
    top->own_ns = dperf_sampling_state.own_ns;
    record->from = 0;
    record->to = 1;
    top->start_ns = dperf_compute_ns();
    return DPERF_WAY_CHUNK;
}

static int leave(struct dperf_loop *record)
{
    if (calls.is_skipping) {
        calls.is_skipping = false;
        return DPERF_WAY_PLAIN;
    }
    /* An exception may have left frames above this loop's. */
    while (calls.depth > 0 && calls.frames[calls.depth - 1].record != record) {
        unmute(&calls.frames[--calls.depth]);
    }
    if (calls.depth == 0) {
        return DPERF_WAY_PLAIN;
    }
    const uint64_t now = dperf_compute_ns();
    frame *const top = &calls.frames[calls.depth - 1];
    dperf_loop_cost *const loop = record->state;
    if (top->mode == PRICED || top->mode == PROBED) {
        return (top->mode == PRICED ? end_priced_call : end_probe)(top, now);
    }
    const dperf_piece_cost cost = end_piece(top, now);
    if (!dperf_calls_may_overlap) {
        dperf_contention_look(dperf_wall_ns());
    }
    if (top->mode == CHUNKED && dperf_chunks_next(&top->chunks, cost)) {
        if (top->chunks.phase != DPERF_IN_ORDER && top->chunks.total.pages > 0 && top->page_map.count == 0) {
            dperf_page_map_take(&top->page_map);
        }
        return run_piece(top, now);
    }
    calls.depth--;
    dperf_way way = DPERF_WAY_PLAIN;
    if (top->mode == CHUNKED) {
        credit_outer_loop(end_chunks(top));
        way = skip_to_end(record, top->trips);
    } else if (top->mode == WHOLE) {
        loop->block.iterations_run += top->trips;
        /* A call that was expected to be too short to count its pages may be long for their sake alone. */
        end_call(top, cost,
                 (top->is_typical || (cost.ns > SELF_WARMING_NS && top->counts_pages && !top->is_weighed)) &&
                     (double)cost.pages * DPERF_PAGE_FAULT_NS < cost.ns / 20);
        credit_outer_loop(cost.ns);
    } else {
        loop->block.iterations_run += top->trips;
        loop->holds_mpi |= top->was_interrupted;
        credit_outer_loop(cost.inner_ns);
        note_length(record, top->trips, cost.ns);
    }
    dperf_sampling_state.own_ns += (double)(dperf_compute_ns() - now) + calls.clock_ns;
    return (int)way;
}

static int start_call(struct dperf_loop *record, dperf_kind_cost *kind, uint64_t trips)
{
    const uint64_t since = dperf_compute_ns();
    const dperf_sampling *const state = &dperf_sampling_state;
    const dperf_loop_cost *const loop = record->state;
    frame *const top = &calls.frames[calls.depth++];
    top->record = record;
    top->kind = kind;
    top->trips = trips;
    top->was_interrupted = false;
    top->first_muted = calls.muted.count;
    top->mode = TIMED;
    top->counts_pages = false;
    if (kind) {
        const double expected = (kind->rate > 0 ? kind->rate : loop->last_rate) * (double)trips;
        const bool is_like_last = trips <= 2 * loop->last_timed_trips && expected < SURELY_WHOLE_NS;
        top->mode = (kind->rate > 0 ? expected < DPERF_WHOLE_CALL_NS : is_like_last) ? WHOLE : CHUNKED;
        top->is_typical = kind->rate > 0 && !dperf_window_is_cold(&state->windows);
        top->counts_pages = top->mode == CHUNKED || expected > SHORT_CALL_NS || (!kind->is_known && kind->rate > 0);
        top->mode = loop->flags & DPERF_PLAN_INDIVISIBLE ? WHOLE : top->mode;
    }
    if (top->mode == CHUNKED) {
        dperf_chunks_start(&top->chunks, (dperf_chunk_settings){trips, state->ledger.epsilon, state->windows.share,
                                                                dperf_hash_mix(loop->block.loop_id, loop->block.calls),
                                                                loop->flags & DPERF_PLAN_HAS_INSIDE,
                                                                loop->flags & DPERF_PLAN_IRREGULAR,
                                                                loop->flags & DPERF_PLAN_THREADED});
    }
    return run_piece(top, since);
}

static bool may_skip(dperf_loop_cost *loop, const dperf_kind_cost *kind, uint64_t trips)
{
    dperf_windows *const windows = &dperf_sampling_state.windows;
    const bool was_open = windows->is_open;
    if (dperf_window_is_open(windows, &loop->progress)) {
        if (!was_open) {
            ask_tiny_loops_again();
        }
        return false;
    }
    /* A call long enough to pay for its own sampling is always sampled. */
    return !(loop->flags & DPERF_PLAN_VARIES) && dperf_kind_covers(kind, trips) &&
           ((loop->flags & DPERF_PLAN_INDIVISIBLE) || keeps_its_price(loop, kind) ||
            kind->rate * (double)trips * windows->share < fmax(DPERF_LEAST_SAMPLING_NS, kind->sampling_ns / 3)) &&
           (windows->now - kind->timed_at < MOST_MISSED_GAPS * windows->gap ||
            (double)kind->skipped_iterations < (double)trips / windows->share);
}

/* Model mode. Gives a negative number for a loop that must be timed after all. */
static int start_priced_call(struct dperf_loop *record, uint64_t trips, uint64_t key)
{
    dperf_sampling *const state = &dperf_sampling_state;
    const uint64_t since = dperf_compute_ns();
    const double ns = dperf_model_price(&state->ledger, record, trips, key);
    const uint64_t now = dperf_compute_ns();
    state->own_ns += (double)(now - since) + calls.clock_ns;
    if (ns < 0) {
        return -1;
    }
    credit_outer_loop(ns);
    if (((const dperf_loop_cost *)record->state)->flags & DPERF_PLAN_SHORTEN) {
        count_skipped(ns);
        return (int)skip_to_end(record, trips);
    }
    calls.skipped_ns += ns;
    frame *const top = &calls.frames[calls.depth++];
    top->record = record;
    top->trips = trips;
    top->mode = PRICED;
    top->is_plain = true;
    top->first_muted = calls.muted.count;
    top->start_ns = now;
    top->own_ns = state->own_ns;
    return DPERF_WAY_WHOLE;
}

static bool is_running(const dperf_loop_cost *loop)
{
    for (uint32_t i = 0; i < calls.depth; i++) {
        if (calls.frames[i].record->state == loop) {
            return true;
        }
    }
    return false;
}

static int enter(struct dperf_loop *record, unsigned long trips, unsigned long key)
{
    dperf_loop_cost *const loop = record->state;
    if (!is_sampled_thread || (calls.in_parallel && calls.in_parallel() && !(loop->flags & DPERF_PLAN_OF_TEAM))) {
        /* A loop that threads run side by side is left alone from now on. */
        __atomic_store_n(&record->least_trips, ~0UL, __ATOMIC_RELAXED);
        return DPERF_WAY_PLAIN;
    }
    if (calls.depth > 0 && calls.frames[calls.depth - 1].is_plain) {
        DPERF_PUSH(calls.muted, (muted_loop){record, record->least_trips});
        record->least_trips = ~0UL;
        return DPERF_WAY_PLAIN;
    }
    if (calls.depth == DEEPEST_NEST || is_running(loop)) {
        return DPERF_WAY_PLAIN;
    }
    loop->block.calls++;
    loop->block.iterations += trips;
    const int priced_way = record->inputs ? start_priced_call(record, trips, key) : -1;
    if (priced_way >= 0) {
        return priced_way;
    }
    /* A few iterations, as over a rank's tiles, leave nothing to sample within a call but the loops inside. */
    const bool is_frame = (loop->flags & DPERF_PLAN_VARIES) && (loop->flags & DPERF_PLAN_HAS_INSIDE) &&
                          trips < DPERF_LEAST_INNERMOST_TRIPS;
    if (!(loop->flags & DPERF_PLAN_SHORTEN) || is_frame) {
        return start_call(record, NULL, trips);
    }
    dperf_sampling *const state = &dperf_sampling_state;
    dperf_kind_cost *const kind = dperf_kind_of_call(&state->ledger, loop, trips, key);
    if (!may_skip(loop, kind, trips)) {
        return start_call(record, kind, trips);
    }
    if (kind->drifts && trips > 1 && !(loop->flags & DPERF_PLAN_INDIVISIBLE)) {
        return start_probe(record, kind, trips);
    }
    const double ns = dperf_skip_call(&state->ledger, loop, kind, trips);
    state->windows.now += ns;
    count_skipped(ns);
    credit_outer_loop(ns);
    return (int)skip_to_end(record, trips);
}

void dperf_sampling_begin(void)
{
    is_sampled_thread = true;
    *(void **)&calls.in_parallel = dlsym(RTLD_DEFAULT, "omp_in_parallel");
    *(void **)&calls.parallel_level = dlsym(RTLD_DEFAULT, "omp_get_level");
    calls.clock_ns = INFINITY;
    for (uint32_t i = 0; i < CLOCK_TRIALS; i++) {
        const uint64_t start = dperf_compute_ns();
        dperf_compute_ns();
        dperf_compute_ns();
        calls.clock_ns = fmin(calls.clock_ns, (double)(dperf_compute_ns() - start) / 3);
    }
}

/* Only the team's first thread changes `team_trips`, and only between barriers, so all its threads read the same. */
static int team_asks(struct dperf_loop *record, unsigned long trips)
{
    return trips >= record->team_trips && calls.parallel_level() <= 1;
}

/* A skipped call, and the empty chunk after the last, need not cost the team two more barriers. */
static int answer_team(struct dperf_loop *record, int way, dperf_way if_skipped)
{
    const unsigned long least_trips = __atomic_load_n(&record->least_trips, __ATOMIC_RELAXED);
    record->team_trips = least_trips == ~0UL ? record->team_trips : least_trips;
    if (way == DPERF_WAY_CHUNK && calls.is_skipping) {
        calls.is_skipping = false;
        return (int)if_skipped;
    }
    return way;
}

static int enter_team(struct dperf_loop *record, unsigned long trips, unsigned long key)
{
    const bool is_muted = __atomic_load_n(&record->least_trips, __ATOMIC_RELAXED) == ~0UL;
    return is_muted ? DPERF_WAY_PLAIN : answer_team(record, enter(record, trips, key), DPERF_WAY_SKIPPED);
}

static int leave_team(struct dperf_loop *record)
{
    return answer_team(record, leave(record), DPERF_WAY_PLAIN);
}

void dperf_attach_loop(struct dperf_loop *record, dperf_loop_cost *loop)
{
    record->state = loop;
    record->enter = enter;
    record->next = leave;
    record->least_trips = 1;
    if ((loop->flags & DPERF_PLAN_OF_TEAM) && (loop->flags & DPERF_PLAN_SHORTEN) && calls.parallel_level) {
        record->enter = enter_team;
        record->next = leave_team;
        record->team_trips = 1;
        record->team_asks = team_asks;
    }
}

double dperf_skipped_seconds(void)
{
    return calls.skipped_ns * 1e-9;
}

void dperf_sampling_interrupt(void)
{
    if (dperf_sampling_state.ledger.stretch % STRETCHES_BETWEEN_ASKING == 0) {
        ask_tiny_loops_again();
    }
    for (uint32_t i = 0; i < calls.depth; i++) {
        calls.frames[i].was_interrupted = true;
    }
}

#include "runtime/smpi/sampler.h"

#include "common/protocol/plan.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/part.h"
#include "runtime/recorder/sampler.h"
#include "runtime/sampler/float_flags.h"
#include "runtime/smpi/folding.h"
#include "runtime/smpi/images.h"
#include "runtime/smpi/ranks.h"
#include "runtime/smpi/timeline.h"
#include "runtime/smpi/timing.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum {
    STRETCHES_BETWEEN_ASKING = 64
};

/* At the default epsilon of 2%, timing may take 3% of the time that it saves. A tighter one buys more. */
static const double SHARE_TIMES_EPSILON = 0.03 * 0.02;
static const double TINY_CALL_NS = 700;

typedef struct {
    const dperf_planned_loop *planned;
    dperf_findings findings;
    bool holds_mpi;
} common_loop;

/* A call of a loop that may not be shortened. */
typedef struct {
    struct dperf_loop *record;
    uint64_t trips;
    uint64_t stretch;
    double compute_ns;
    double work_ns;
} whole_call;

typedef struct {
    struct dperf_loop *record;
    unsigned long least_trips;
} muted_loop;

static struct {
    dperf_plan plan;
    common_loop *loops; /* beside the plan's; NULL without one */
    char *skipped_path;
    volatile int results_are_stale;
    int (*in_parallel)(void);
    /* No other rank runs during a shortened loop. */
    bool is_timing;
    bool is_skipping;
    dperf_priced_call call;
    DPERF_ARRAY(muted_loop) muted; /* until the timed call ends */
} common;

static DPERF_RANK_LOCAL DPERF_ARRAY(whole_call) whole_calls;
static DPERF_RANK_LOCAL DPERF_ARRAY(struct dperf_loop *) tiny_loops;
static DPERF_RANK_LOCAL dperf_loop_uses *uses;

bool dperf_sampler_is_timing(void)
{
    return common.is_timing;
}

void dperf_results_become_stale(void)
{
    if (!common.results_are_stale) {
        common.results_are_stale = 1;
        close(open(common.skipped_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    }
}

/* Lets calls as short as this one pass without asking, for a while. */
static void ignore_tiny_calls(struct dperf_loop *record, uint64_t trips)
{
    if (record->least_trips == 1) {
        DPERF_PUSH(tiny_loops, record);
    }
    record->least_trips = trips + 1;
}

/* An empty last chunk, which leaves the loop's indexes where the full loop does. */
static dperf_way skip_call(struct dperf_loop *record, const dperf_priced_call *call)
{
    dperf_rank_advance(dperf_charge_call(call));
    record->from = record->to = call->trips;
    common.is_skipping = true;
    return DPERF_WAY_CHUNK;
}

static dperf_way enter_shortened(struct dperf_loop *record, uint64_t trips, uint64_t key)
{
    common_loop *const loop = record->state;
    const dperf_priced_call call = dperf_price_call((uint32_t)(loop - common.loops), trips, key);
    if (dperf_call_is_tiny(&call)) {
        ignore_tiny_calls(record, trips);
        return DPERF_WAY_PLAIN;
    }
    dperf_results_become_stale();
    if (!call.is_due) {
        return skip_call(record, &call);
    }
    common.is_timing = true;
    common.call = call;
    return DPERF_WAY_WHOLE;
}

static dperf_way enter_whole(struct dperf_loop *record, uint64_t trips)
{
    DPERF_PUSH(whole_calls,
               (whole_call){record, trips, dperf_ledger_stretch(), dperf_rank_compute_ns(), dperf_rank_work_ns()});
    record->from = 0;
    record->to = ~0UL;
    return ((common_loop *)record->state)->planned->flags & DPERF_PLAN_SHORTEN_INSIDE ? DPERF_WAY_INSIDE
                                                                                      : DPERF_WAY_WHOLE;
}

static bool is_running(const struct dperf_loop *record)
{
    DPERF_EACH (call, whole_calls) {
        if (call->record == record) {
            return true;
        }
    }
    return false;
}

static int enter(struct dperf_loop *record, unsigned long trips, unsigned long key)
{
    if (!dperf_on_ranks_thread() || (common.in_parallel && common.in_parallel())) {
        /* A loop that threads run side by side is left alone from now on. */
        __atomic_store_n(&record->least_trips, ~0UL, __ATOMIC_RELAXED);
        return DPERF_WAY_PLAIN;
    }
    /* MPI may call a function of the program, such as a reduction. */
    if (dperf_thread_is_inside || is_running(record)) {
        return DPERF_WAY_PLAIN;
    }
    common_loop *const loop = record->state;
    const uint64_t since_ns = dperf_wall_ns();
    dperf_thread_is_inside = true;
    dperf_way way = DPERF_WAY_PLAIN;
    if (common.is_timing) {
        DPERF_PUSH(common.muted, (muted_loop){record, record->least_trips});
        record->least_trips = ~0UL;
    } else {
        /* A price here stands for many calls, so a loop whose work varies unseen gets none. */
        way = (loop->planned->flags & (DPERF_PLAN_SHORTEN | DPERF_PLAN_VARIES)) == DPERF_PLAN_SHORTEN
                  ? enter_shortened(record, trips, key)
                  : enter_whole(record, trips);
        dperf_stretch_exclude(since_ns);
    }
    if (common.is_timing && way != DPERF_WAY_PLAIN) {
        dperf_stretch_pause();
        way = dperf_timing_begin(record, &common.call, loop->planned->flags, &loop->findings);
    }
    dperf_thread_is_inside = false;
    return (int)way;
}

static dperf_way leave_timed(struct dperf_loop *record)
{
    dperf_way way = dperf_timing_next(record);
    if (way == DPERF_WAY_PLAIN) {
        while (common.muted.count > 0) {
            const muted_loop *const loop = &common.muted.items[--common.muted.count];
            loop->record->least_trips = loop->least_trips;
        }
        way = skip_call(record, &common.call);
        common.is_skipping = dperf_timing_was_in_chunks();
        common.is_timing = false;
        dperf_stretch_resume();
    }
    return way;
}

static void leave_whole(struct dperf_loop *record)
{
    /* An exception may have left calls above this one. */
    while (whole_calls.count > 0 && whole_calls.items[whole_calls.count - 1].record != record) {
        whole_calls.count--;
    }
    if (whole_calls.count == 0) {
        return;
    }
    const whole_call call = whole_calls.items[--whole_calls.count];
    const uint64_t since_ns = dperf_wall_ns();
    const double ns = fmax(0, dperf_rank_compute_ns() - call.compute_ns);
    common_loop *const loop = record->state;
    loop->holds_mpi |= call.stretch != dperf_ledger_stretch();
    if (!loop->holds_mpi) {
        dperf_block *const block = dperf_ledger_block(&loop->planned->block);
        block->calls++;
        block->iterations += call.trips;
        block->iterations_run += call.trips;
        block->run_ns += (uint64_t)ns;
        if (dperf_rank_work_ns() - call.work_ns < TINY_CALL_NS) {
            ignore_tiny_calls(record, call.trips);
        }
    }
    dperf_stretch_exclude(since_ns);
}

static int leave(struct dperf_loop *record)
{
    if (common.is_skipping) {
        common.is_skipping = false;
        return DPERF_WAY_PLAIN;
    }
    dperf_thread_is_inside = true;
    dperf_way way = DPERF_WAY_PLAIN;
    if (common.is_timing) {
        way = leave_timed(record);
    } else {
        leave_whole(record);
    }
    dperf_thread_is_inside = false;
    return (int)way;
}

static void attach_loop(struct dperf_loop *record, uint32_t index)
{
    record->state = &common.loops[index];
    record->enter = enter;
    record->next = leave;
    record->least_trips = 1;
}

void dperf_sampler_prepare(const char *run_folder)
{
    if (!dperf_plan_read(run_folder, &common.plan)) {
        return;
    }
    common.loops = dperf_alloc(common.plan.loops.count, sizeof *common.loops);
    for (size_t i = 0; i < common.plan.loops.count; i++) {
        common.loops[i].planned = &common.plan.loops.items[i];
    }
    common.skipped_path = dperf_format("%s/" DPERF_SKIPPED_FILE, run_folder);
    const double share = fmin(1, SHARE_TIMES_EPSILON / common.plan.epsilon);
    dperf_prices_prepare(&common.plan, share);
    dperf_timing_prepare(common.plan.epsilon, share);
}

void dperf_sampler_attach(void)
{
    uses = dperf_alloc(common.plan.forcings.count, sizeof *uses);
    for (uint32_t i = 0; common.loops && i < dperf_image_count(); i++) {
        const dperf_image *const image = dperf_image_at(i);
        if (dperf_plan_covers(&common.plan, image->path)) {
            dperf_plan_attach(&common.plan, &image->elf, dperf_image_base(i), uses, &common.results_are_stale,
                              attach_loop);
        }
    }
    if (dperf_current_rank == 0) {
        *(void **)&common.in_parallel = dperf_program_symbol("omp_in_parallel");
    }
}

void dperf_sampler_start(const char *run_folder, uint32_t rank, uint32_t ranks, uint32_t ranks_on_node)
{
    (void)run_folder, (void)rank, (void)ranks, (void)ranks_on_node;
    dperf_ledger_restart();
    dperf_folding_start();
}

void dperf_sampler_end_stretch(dperf_timing *timing)
{
    dperf_ledger_end_stretch(timing);
    /* Their calls may have grown. */
    while (tiny_loops.count > 0 && dperf_ledger_stretch() % STRETCHES_BETWEEN_ASKING == 0) {
        tiny_loops.items[--tiny_loops.count]->least_trips = 1;
    }
}

void dperf_sampler_finish(dperf_block_table *table, dperf_strings *warnings)
{
    dperf_prices_settle();
    for (size_t i = 0; i < common.plan.loops.count; i++) {
        const dperf_block *const block = &common.plan.loops.items[i].block;
        const dperf_findings *const found = &common.loops[i].findings;
        dperf_warn_of_odd_values(block, found->met_nans, found->met_denormals, warnings);
        if (found->is_weighed) {
            dperf_ledger_weigh(block, fmin(found->bytes_per_ns, dperf_part_info.memory_bandwidth * 1e-9));
        }
    }
    dperf_tell_iterations(uses, dperf_current_rank == 0 ? common.plan.forcings.count : 0, warnings);
    dperf_ledger_close(table);
}

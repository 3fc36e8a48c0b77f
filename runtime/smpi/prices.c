#include "runtime/smpi/prices.h"

#include "common/protocol/plan.h"
#include "runtime/recorder/inside.h"
#include "runtime/smpi/ranks.h"
#include "runtime/smpi/smoothing.h"
#include "runtime/smpi/timeline.h"

#include <math.h>

enum {
    MOST_SCOUTS = 4,
    LEAST_SMOOTHED_RANKS = 8,
    SAMPLES_PER_EPOCH = 8, /* of each scout, at most */
    LEAST_SAMPLES = 3      /* to tell their spread */
};

/* For timing one loop in one epoch, however little it takes in all, and for one kind at most. */
static const double LEAST_BUDGET_NS = 30e6;
static const double MOST_BUDGET_NS = 150e6;
/* Calls in one stretch are timed in a row until they have taken this long, so that few of them find the code cold. */
static const double BURST_NS = 200e3;
static const double SURPRISING_FACTOR = 1.25;
static const double TINY_CALL_NS = 700;
/* The error of a price that few timings support, and the part of the spread of many that does not average out. */
static const double LASTING_ERROR = 0.05;

typedef struct {
    dperf_price price;
    double count;
    double sum; /* of the times for an iteration */
    double squares;
    double least;
    double own_error; /* the largest that a timing stated */
    double spent_ns;
} epoch_price;

struct dperf_kind {
    uint32_t loop;
    uint32_t users;
    uint32_t scouts;
    uint32_t timings;
    uint32_t newest_epoch; /* that has a timing */
    bool is_in_doubt;      /* that is a single one, and far from what was expected */
    DPERF_ARRAY(epoch_price *) epochs;
};

/* What one rank has done with a kind. */
typedef struct {
    dperf_kind *kind;
    uint64_t calls;
    uint64_t stretch; /* of the last call */
    double stretch_at_ns;
    double burst_ns; /* left of the one in progress */
    bool is_scout;
} use;

static struct {
    const dperf_plan *plan;
    double share;
    uint32_t *kinds_of_loop;
    DPERF_ARRAY(dperf_kind *) kinds;
    dperf_map by_name;
    bool is_settled;
} common;

static DPERF_RANK_LOCAL struct {
    DPERF_ARRAY(use) uses;
    dperf_map by_name;
    bool has_left_out_a_kind;
} own;

void dperf_prices_prepare(const dperf_plan *plan, double share)
{
    common.plan = plan;
    common.share = share;
    common.kinds_of_loop = dperf_alloc(plan->loops.count, sizeof *common.kinds_of_loop);
}

static uint32_t bit_length(uint64_t value)
{
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

/* Without loops inside, an iteration costs about the same at any nearby length: four kinds for each doubling. Where
 * branches decide the work, it depends on the rank's data; so it does where dperf-cc gave each rank another key. */
static uint64_t name_of_kind(uint32_t loop, uint64_t trips, uint64_t key)
{
    const uint32_t flags = common.plan->loops.items[loop].flags;
    const uint32_t dropped = flags & (DPERF_PLAN_HAS_INSIDE | DPERF_PLAN_THREADED) ? 0 : bit_length(trips | 4) - 3;
    const uint64_t owner = flags & DPERF_PLAN_IRREGULAR ? dperf_current_rank : 0;
    return dperf_hash_mix(dperf_hash_mix(owner << 32 | loop, key), trips >> dropped << dropped);
}

static use *find_use(uint32_t loop, uint64_t name)
{
    const uint32_t index = dperf_map_intern(&own.by_name, name, (uint32_t)own.uses.count);
    if (index < own.uses.count) {
        return &own.uses.items[index];
    }
    const uint32_t kind = dperf_map_intern(&common.by_name, name, (uint32_t)common.kinds.count);
    if (kind == common.kinds.count) {
        DPERF_PUSH(common.kinds, dperf_alloc(1, sizeof(dperf_kind)));
        common.kinds.items[kind]->loop = loop;
        common.kinds_of_loop[loop]++;
    }
    common.kinds.items[kind]->users++;
    DPERF_PUSH(own.uses, (use){.kind = common.kinds.items[kind]});
    return &own.uses.items[index];
}

static epoch_price *price_in(dperf_kind *kind, uint32_t epoch)
{
    while (kind->epochs.count <= epoch) {
        DPERF_PUSH(kind->epochs, dperf_alloc(1, sizeof(epoch_price)));
    }
    return kind->epochs.items[epoch];
}

/* That of the epoch, or else of the last one before it that has a timing. */
static dperf_price best_price(const dperf_kind *kind, uint32_t epoch)
{
    while (epoch > 0 && kind->epochs.items[epoch]->count == 0) {
        epoch--;
    }
    return kind->epochs.items[epoch]->price;
}

/* Timings are spread over the epoch, at places that cannot fall in step with the program. */
static bool has_budget(const dperf_priced_call *call, uint64_t number)
{
    const dperf_kind *const kind = call->kind;
    const uint64_t length = call->epoch ? UINT64_C(1) << (call->epoch - 1) : 1;
    const uint64_t position = number % length;
    const uint64_t stride = (length + SAMPLES_PER_EPOCH - 1) / SAMPLES_PER_EPOCH;
    const double budget_ns = fmin(MOST_BUDGET_NS, common.share * call->expected_ns * (double)length * kind->users) +
                             LEAST_BUDGET_NS / common.kinds_of_loop[kind->loop];
    return position % stride == dperf_hash_mix(0, number / stride) % stride &&
           kind->epochs.items[call->epoch]->spent_ns < budget_ns * (double)(position + 1) / (double)length;
}

/* A scout joins at its first call, and has if possible run every other loop too, so that its own memory is in the state
 * of a full run. A rank that is far ahead of the scouts does not go on with an old price. */
static bool is_due(use *own_use, const dperf_priced_call *call)
{
    dperf_kind *const kind = call->kind;
    if (own_use->calls == 0) {
        own_use->is_scout =
            kind->scouts == 0 || (kind->scouts < MOST_SCOUTS && !own.has_left_out_a_kind && has_budget(call, 0));
        kind->scouts += own_use->is_scout;
        own.has_left_out_a_kind |= !own_use->is_scout;
        return own_use->is_scout;
    }
    if (kind->timings == 0 || call->epoch > kind->newest_epoch + 1) {
        return true;
    }
    return own_use->is_scout &&
           (kind->epochs.items[call->epoch]->count == 0 || kind->is_in_doubt || has_budget(call, own_use->calls));
}

dperf_priced_call dperf_price_call(uint32_t loop, uint64_t trips, uint64_t key)
{
    use *const own_use = find_use(loop, name_of_kind(loop, trips, key));
    dperf_priced_call call = {.kind = own_use->kind, .epoch = bit_length(own_use->calls), .trips = trips};
    price_in(call.kind, call.epoch);
    call.expected_ns = best_price(call.kind, call.epoch).ns_per_unit * (double)trips;
    if (own_use->calls == 0 || own_use->stretch != dperf_ledger_stretch()) {
        call.period_ns = own_use->calls ? dperf_rank_work_ns() - own_use->stretch_at_ns : 0;
        own_use->stretch = dperf_ledger_stretch();
        own_use->stretch_at_ns = dperf_rank_work_ns();
        own_use->burst_ns = 0;
    }
    if (own_use->burst_ns <= 0 && !common.is_settled && is_due(own_use, &call)) {
        own_use->burst_ns = BURST_NS;
    }
    call.is_due = own_use->burst_ns > 0;
    own_use->burst_ns -= call.expected_ns > 0 ? call.expected_ns : BURST_NS;
    own_use->calls++;
    return call;
}

void dperf_note_timing(const dperf_priced_call *call, double ns, double relative_error, double spent_ns)
{
    dperf_kind *const kind = call->kind;
    epoch_price *const known = kind->epochs.items[call->epoch];
    const double rate = ns / (double)call->trips;
    known->least = known->count++ > 0 ? fmin(known->least, rate) : rate;
    kind->is_in_doubt =
        known->count == 1 && call->epoch > 1 && fabs(log(ns / call->expected_ns)) > log(SURPRISING_FACTOR);
    known->sum += rate;
    known->squares += rate * rate;
    known->own_error = fmax(known->own_error, relative_error);
    known->spent_ns += spent_ns;
    kind->timings++;
    kind->newest_epoch = call->epoch > kind->newest_epoch ? call->epoch : kind->newest_epoch;
    const double mean = known->sum / known->count;
    const double spread = known->count < LEAST_SAMPLES
                              ? LASTING_ERROR
                              : sqrt(fmax(0, known->squares - known->sum * mean) / (known->count - 1)) / mean;
    known->price =
        (dperf_price){mean, hypot(fmax(spread / sqrt(known->count), fmin(spread, LASTING_ERROR)), known->own_error)};
}

double dperf_charge_call(const dperf_priced_call *call)
{
    const dperf_block *const block = &common.plan->loops.items[call->kind->loop].block;
    dperf_ledger_skip(dperf_ledger_estimate(block, &call->kind->epochs.items[call->epoch]->price), call->trips);
    return best_price(call->kind, call->epoch).ns_per_unit * (double)call->trips;
}

bool dperf_call_is_tiny(const dperf_priced_call *call)
{
    return call->kind->timings >= LEAST_SAMPLES && call->expected_ns < TINY_CALL_NS;
}

static void smooth_prices(dperf_kind *const *kinds, size_t count)
{
    size_t epochs = 0;
    for (size_t i = 0; i < count; i++) {
        epochs = kinds[i]->epochs.count > epochs ? kinds[i]->epochs.count : epochs;
    }
    dperf_timed_rate *const rates = dperf_alloc(count * epochs, sizeof *rates);
    for (size_t i = 0; i < count; i++) {
        for (size_t epoch = 0; epoch < kinds[i]->epochs.count; epoch++) {
            const epoch_price *const known = kinds[i]->epochs.items[epoch];
            rates[i * epochs + epoch] = (dperf_timed_rate){
                known->count < LEAST_SAMPLES ? known->least : known->price.ns_per_unit, known->count > 1};
        }
    }
    const double noise = dperf_smooth_rates(rates, count, epochs);
    for (size_t i = 0; i < count; i++) {
        for (size_t epoch = 0; epoch < kinds[i]->epochs.count; epoch++) {
            epoch_price *const known = kinds[i]->epochs.items[epoch];
            known->price = (dperf_price){rates[i * epochs + epoch].rate, fmax(known->price.relative_error, noise)};
        }
    }
    free(rates);
}

/* Only where most ranks have a kind to themselves. Otherwise kinds differ by bounds, and so do their prices. */
static void smooth_loop(uint32_t loop)
{
    DPERF_ARRAY(dperf_kind *) lone = {0};
    DPERF_EACH (kind, common.kinds) {
        if ((*kind)->loop == loop && (*kind)->users == 1) {
            DPERF_PUSH(lone, *kind);
        }
    }
    if (lone.count >= LEAST_SMOOTHED_RANKS && 2 * lone.count >= dperf_rank_count) {
        smooth_prices(lone.items, lone.count);
    }
    free(lone.items);
}

void dperf_prices_settle(void)
{
    if (common.is_settled) {
        return;
    }
    common.is_settled = true;
    for (uint32_t loop = 0; common.plan && dperf_rank_count >= LEAST_SMOOTHED_RANKS && loop < common.plan->loops.count;
         loop++) {
        smooth_loop(loop);
    }
    DPERF_EACH (kind, common.kinds) {
        for (uint32_t epoch = 0; epoch < (*kind)->epochs.count; epoch++) {
            (*kind)->epochs.items[epoch]->price = best_price(*kind, epoch);
        }
    }
}

#include "runtime/native/sampler_model.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/cost/blocks.h"
#include "common/probes/system_facts.h"
#include "common/protocol/plan.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_PRICINGS = 3, /* of each kind of call, until the caches are in their steady state */
    MOST_KINDS = 1 << 14,
    PRICING_RETURN = 200 /* a price stands until it has covered so many times what finding it took */
};

/* Pricing is measured in steps, and not by a clock, so that two runs give the same digits. */
static const double step_ns = 25;
static const double free_pricing_ns = 100e6;
static const double most_pricing_share = 0.25;
static const double same_price = 0.002;
static const double notable_share = 0.01;

/* The calls of a loop with the same bounds. */
typedef struct {
    dperf_block_price price; /* of one iteration */
    double ns;
    double credit_ns;
    uint32_t pricings;
    uint32_t estimate; /* 1 + its index, or 0 */
    uint64_t stretch;  /* in which it was last entered, and its place in that stretch's list */
    size_t slot;
} kind;

typedef struct {
    double pricing_ns;
    double priced_ns;
    char *refusal;
} loop_state;

static struct {
    const dperf_plan *plan;
    dperf_pricer *pricer;
    char *failure; /* to open it */
    dperf_costs costs;
    long inputs[DPERF_MOST_INPUTS];
    bool met_shortened;
    loop_state *loops;
    DPERF_ARRAY(kind) kinds;
    dperf_map kind_by_key;
    double ns[DPERF_OPERATION_COUNT];
} model;

static void meet_loop(void *unused, uint64_t id)
{
    (void)unused;
    const uint32_t *const index = dperf_map_find(&model.plan->by_id, id);
    model.met_shortened |= index && (model.plan->loops.items[*index].flags & DPERF_PLAN_SHORTEN);
}

void dperf_model_start(const char *run_folder, const dperf_plan *plan)
{
    char *const costs_path = dperf_format("%s/" DPERF_COSTS_FILE, run_folder);
    char *const code_path = dperf_format("%s/" DPERF_CODE_FILE, run_folder);
    dperf_bytes text = {0};
    dperf_error error;
    if (dperf_read_file(costs_path, SIZE_MAX, &text, &error)) {
        /* A launcher may have put the rank on another kind of processor. */
        char *const processor = dperf_cpu_model();
        if (dperf_costs_read(text.items, &model.costs) != DPERF_FIGURE_COUNT ||
            (processor && !strstr(text.items, processor))) {
            dperf_local_costs(&model.costs);
        }
        free(processor);
        model.plan = plan;
        model.loops = dperf_alloc(plan->loops.count + 1, sizeof *model.loops);
        model.pricer = dperf_pricer_open(code_path, &model.costs, meet_loop, NULL, &error);
        model.failure = model.pricer ? NULL : dperf_copy_string(error.message);
    }
    free(text.items);
    free(code_path);
    free(costs_path);
}

void dperf_model_attach(struct dperf_loop *record, uint32_t index)
{
    if (!model.pricer) {
        return;
    }
    const uint32_t flags = model.plan->loops.items[index].flags;
    if (flags & DPERF_PLAN_THREADED) {
        model.loops[index].refusal = dperf_copy_string("the model knows no threads");
    } else if ((flags & DPERF_PLAN_SHORTEN) || !(flags & DPERF_PLAN_SHORTEN_INSIDE)) {
        record->inputs = model.inputs;
    }
}

static kind *kind_of(const dperf_loop_cost *loop, uint64_t trips, uint64_t key)
{
    if (model.kinds.count == MOST_KINDS) {
        model.kinds.count = 0;
        dperf_map_free(&model.kind_by_key);
    }
    /* Without loops inside, an iteration costs about the same at any nearby length. */
    const uint32_t coarse = loop->flags & DPERF_PLAN_HAS_INSIDE ? 0 : 60 - (uint32_t)__builtin_clzll(trips | 8);
    const uint32_t fresh = (uint32_t)model.kinds.count;
    const uint32_t index = dperf_map_intern(
        &model.kind_by_key, dperf_hash_mix(key + loop->block.loop_id, trips >> coarse << coarse), fresh);
    if (index == fresh) {
        DPERF_PUSH(model.kinds, (kind){.ns = 0});
    }
    return &model.kinds.items[index];
}

static bool find_price(const dperf_loop_cost *loop, kind *calls, uint64_t trips)
{
    loop_state *const state = &model.loops[loop->progress.index];
    dperf_block_price price;
    dperf_error error = {"its calls are too short, and differ too much, to be priced one by one"};
    model.met_shortened = false;
    if (state->pricing_ns > free_pricing_ns + most_pricing_share * state->priced_ns) {
        state->refusal = dperf_copy_string(error.message);
        return false;
    }
    const bool is_priced = dperf_price_block(model.pricer, loop->block.loop_id, model.inputs, trips, &price, &error);
    /* One that must run around loops that need not leaves the pricing to those. */
    const bool is_around = model.met_shortened && !(loop->flags & DPERF_PLAN_SHORTEN);
    if (!is_priced || is_around) {
        state->refusal = is_around ? NULL : dperf_copy_string(error.message);
        dperf_take_back_block(model.pricer);
        return false;
    }
    double ns = 0;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        ns += price.ns[i] = fmax(0, price.ns[i]) / (double)trips;
    }
    price.bytes /= (double)trips;
    state->pricing_ns += step_ns * (double)price.steps;
    const bool is_steady = ++calls->pricings >= FIRST_PRICINGS && price.ns[DPERF_COST_PAGE_FAULT] == 0;
    calls->credit_ns = is_steady ? PRICING_RETURN * step_ns * (double)price.steps : 0;
    if (!calls->estimate || fabs(ns - calls->ns) > same_price * ns) {
        calls->price = price;
        calls->ns = ns;
        calls->estimate = 0;
    }
    return true;
}

double dperf_model_price(dperf_ledger *ledger, struct dperf_loop *record, uint64_t trips, uint64_t key)
{
    dperf_loop_cost *const loop = record->state;
    kind *const calls = kind_of(loop, trips, key);
    if (calls->credit_ns <= 0 && !find_price(loop, calls, trips)) {
        record->inputs = NULL;
        return -1;
    }
    if (!calls->estimate) {
        DPERF_PUSH(ledger->estimates, (dperf_estimate){loop->progress.index, calls->ns});
        calls->estimate = (uint32_t)ledger->estimates.count;
        calls->stretch = ledger->stretch - 1;
    }
    if (calls->stretch != ledger->stretch) {
        calls->stretch = ledger->stretch;
        calls->slot = ledger->skips.count;
        DPERF_PUSH(ledger->skips, (dperf_skip){calls->estimate - 1, 0});
    }
    ledger->skips.items[calls->slot].units += trips;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        model.ns[i] += calls->price.ns[i] * (double)trips;
    }
    const double ns = calls->ns * (double)trips;
    calls->credit_ns -= ns;
    model.loops[loop->progress.index].priced_ns += ns;
    loop->skipped_ns += ns;
    loop->squared_stretches += ns * ns;
    loop->weighed_bytes += calls->price.bytes * (double)trips;
    loop->weighed_ns += ns;
    loop->is_weighed = true;
    return ns;
}

void dperf_model_finish(dperf_block_table *table, dperf_strings *warnings)
{
    if (model.failure) {
        dperf_strings_addf(warnings, "all loops were timed, not priced: %s", model.failure);
    }
    if (!model.pricer) {
        return;
    }
    double priced_ns = 0;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        priced_ns += model.ns[i];
    }
    DPERF_EACH (block, table->blocks) {
        const char *const refusal = model.loops[*dperf_map_find(&model.plan->by_id, block->loop_id)].refusal;
        const double ns = (double)block->run_ns * (double)block->iterations / fmax(1, (double)block->iterations_run);
        if (refusal && ns > notable_share * priced_ns) {
            dperf_strings_addf(warnings, "the loop at %s:%u was timed, not priced: %s", dperf_base_name(block->file),
                               block->line, refusal);
        }
    }
    dperf_list_charges(&model.costs, model.ns, table);
}

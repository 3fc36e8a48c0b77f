/* Staleness that spreads by control: what a stale decision runs or chooses is stale, and some decisions must not be. */
#include "instrumenter/safety/solver/graph.h"
#include "instrumenter/safety/solver/scratch.h"

#include <math.h>

/* How much a stale decision may change the work of the loop around it: a few operations, and a share of an iteration.
 */
static const float FREE_WEIGHT = 12;
static const float FREE_SHARE = 0.15F;
/* A loop of unknown length in it may be as short as this. */
static const float SHORT_TRIPS = 8;
/* The same in a loop that communicates, where a line may be printed, and outside all loops. */
static const float FREE_WEIGHT_IN_STEP = 4000;
static const float FREE_WEIGHT_ONCE = 20000;

static const dperf_block_facts *facts_at(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_control *const control = graph->instances.items[site.instance].control;
    return &control->blocks[control->block_of[site.value]];
}

static dperf_graph_site branch_of(const dperf_graph *graph, uint32_t instance, uint32_t block)
{
    return (dperf_graph_site){instance, graph->instances.items[instance].control->blocks[block].end - 1};
}

static bool contains(const dperf_indexes *list, uint32_t item)
{
    DPERF_EACH (each, *list) {
        if (*each == item) {
            return true;
        }
    }
    return false;
}

/* Edges to `node` from the branches of its own function that control `site`. */
static void add_controllers(dperf_graph *graph, dperf_graph_site site, uint32_t node)
{
    DPERF_EACH (controller, facts_at(graph, site)->controllers) {
        dperf_add_edge(graph, dperf_graph_node_at(graph, branch_of(graph, site.instance, *controller)), node);
    }
}

uint32_t dperf_runs(dperf_graph *graph, dperf_graph_site site)
{
    const uint32_t called = graph->instances.items[site.instance].called;
    if (facts_at(graph, site)->controllers.count == 0) {
        return called;
    }
    const uint32_t fresh = (uint32_t)graph->nodes.count;
    const uint32_t block = graph->instances.items[site.instance].control->block_of[site.value];
    const uint32_t node = dperf_intern(graph, 'b', site.instance, block, 0, fresh);
    if (node == fresh) {
        dperf_new_node(graph, DPERF_NO_SITE);
        dperf_add_edge(graph, called, node);
        add_controllers(graph, site, node);
    }
    return node;
}

/* The one call from which an instance runs, if it has only one. */
static dperf_graph_site sole_caller(const dperf_graph *graph, uint32_t index)
{
    const dperf_instance *const instance = &graph->instances.items[index];
    return instance->callers.count == 1 && !instance->is_root ? instance->callers.items[0] : DPERF_NO_SITE;
}

/* Where an object's life starts: a local's at the start of its scope. */
static dperf_graph_site birth_of(const dperf_graph *graph, const dperf_graph_object *object)
{
    dperf_graph_site origin = object->origin;
    const dperf_summary_value *const value = origin.instance == DPERF_NONE ? NULL : dperf_value_at(graph, origin);
    if (value && value->op == DPERF_OP_LOCAL && value->number > 0) {
        const dperf_control *const control = graph->instances.items[origin.instance].control;
        const uint64_t scope = (uint64_t)value->number - 1;
        origin.value = scope < control->code->values.count && control->block_of[scope] != DPERF_NONE ? (uint32_t)scope
                                                                                                     : origin.value;
    }
    return origin;
}

static bool names_own_local(const dperf_graph *graph, const dperf_effect *effect)
{
    dperf_graph_site address = effect->site;
    uint8_t op = dperf_value_at(graph, address)->op;
    while (op == DPERF_OP_STORE || op == DPERF_OP_FIELD || op == DPERF_OP_ARRAY || op == DPERF_OP_INDEX) {
        address = dperf_operand_site(graph, address, 0);
        op = dperf_value_at(graph, address)->op;
    }
    return op == DPERF_OP_LOCAL;
}

static bool skips_iteration(const dperf_graph *graph, dperf_graph_site branch)
{
    return dperf_value_at(graph, branch)->op == DPERF_OP_BRANCH &&
           dperf_value_at(graph, dperf_operand_site(graph, branch, 0))->op == DPERF_OP_ITERATION;
}

/* An object that is born under a decision cannot be seen outside it but through a pointer that is stale itself. So a
 * write is stale only by the decisions between the object's birth and it. This holds while both lie on one chain of
 * calls; where a function has several callers, all their decisions count. */
static void connect_effect(dperf_graph *graph, dperf_scratch *scratch, const dperf_effect *effect)
{
    const uint32_t block = graph->instances.items[effect->site.instance].control->block_of[effect->site.value];
    if (!dperf_is_first(graph, 'e', effect->site.instance, block, (uint64_t)effect->node << 32 | effect->object)) {
        return;
    }
    const uint32_t decided = dperf_new_node(graph, effect->site);
    dperf_add_edge(graph, decided, effect->node);
    dperf_graph_site birth = birth_of(graph, &graph->objects.items[effect->object]);
    dperf_graph_site site = effect->site;
    while (birth.instance != site.instance) {
        if (birth.instance != DPERF_NONE && birth.instance > site.instance) {
            birth = sole_caller(graph, birth.instance);
        } else if (birth.instance == DPERF_NONE || sole_caller(graph, site.instance).instance == DPERF_NONE) {
            dperf_add_edge(graph, dperf_runs(graph, site), decided);
            return;
        } else {
            add_controllers(graph, site, decided);
            site = sole_caller(graph, site.instance);
        }
    }
    const dperf_graph_object *const object = &graph->objects.items[effect->object];
    const bool is_own_local = !object->is_heap && object->origin.instance == site.instance;
    DPERF_EACH (controller, facts_at(graph, site)->controllers) {
        const dperf_graph_site branch = branch_of(graph, site.instance, *controller);
        if (!contains(&facts_at(graph, birth)->controllers, *controller) &&
            !(is_own_local && skips_iteration(graph, branch) && dperf_is_dead_after(scratch, effect, *controller))) {
            dperf_add_edge(graph, dperf_graph_node_at(graph, branch), decided);
        }
    }
    /* In recursion the object may belong to a call further up, unless the write names it directly. */
    if (graph->instances.items[site.instance].is_recursive && !names_own_local(graph, effect)) {
        dperf_add_edge(graph, graph->instances.items[site.instance].called, decided);
    }
}

/* Whether the branch at the end of `decider` chooses between different values of a phi. */
static bool chooses(const dperf_control *control, const dperf_summary_value *phi, uint32_t decider)
{
    uint32_t first = DPERF_NONE;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        const uint32_t from = dperf_summary_operand(control->code, phi, phi->operand_count + i);
        const uint32_t value = dperf_summary_operand(control->code, phi, i);
        if (from == decider || contains(&control->blocks[from].controllers, decider)) {
            if (first != DPERF_NONE && first != value) {
                return true;
            }
            first = value;
        }
    }
    return false;
}

static void connect_phis(dperf_graph *graph, uint32_t instance, uint32_t block)
{
    const dperf_control *const control = graph->instances.items[instance].control;
    const dperf_code *const code = control->code;
    DPERF_EACH (decider, control->blocks[block].deciders) {
        for (uint32_t i = code->blocks.items[block].first_value;
             i < control->blocks[block].end && code->values.items[i].op == DPERF_OP_PHI; i++) {
            if (chooses(control, &code->values.items[i], *decider)) {
                dperf_add_edge(graph, dperf_graph_node_at(graph, branch_of(graph, instance, *decider)),
                               dperf_graph_node_at(graph, (dperf_graph_site){instance, i}));
            }
        }
    }
}

/* `around` has the answer for the calls of each instance, or 0 until that is known. */
static float free_weight(const dperf_graph *graph, dperf_graph_site site, float *around)
{
    const dperf_instance *const instance = &graph->instances.items[site.instance];
    const dperf_block_facts *const blocks = instance->control->blocks;
    uint32_t loop = facts_at(graph, site)->loop;
    float repeats = 1;
    for (; loop != DPERF_NONE && blocks[loop].trips > 0; loop = blocks[loop].outer_loop) {
        repeats *= blocks[loop].trips;
    }
    if (loop != DPERF_NONE) {
        const dperf_cost *const iteration = &blocks[loop].iteration;
        return FREE_WEIGHT + (FREE_SHARE * (iteration->most + SHORT_TRIPS * iteration->loop_weight) +
                              (iteration->communicates ? FREE_WEIGHT_IN_STEP : 0)) /
                                 repeats;
    }
    if (around[site.instance] == 0) {
        around[site.instance] = FREE_WEIGHT;
        float least = FREE_WEIGHT_ONCE;
        DPERF_EACH (caller, instance->callers) {
            least = fminf(least, free_weight(graph, *caller, around));
        }
        around[site.instance] = least;
    }
    return around[site.instance];
}

void dperf_connect_decisions(dperf_graph *graph)
{
    dperf_scratch *const scratch = dperf_scratch_new(graph);
    DPERF_EACH (effect, graph->effects) {
        connect_effect(graph, scratch, effect);
    }
    dperf_scratch_free(scratch);
    float *const around = dperf_alloc(graph->instances.count, sizeof *around);
    for (uint32_t instance = 0; instance < graph->instances.count; instance++) {
        const dperf_control *const control = graph->instances.items[instance].control;
        for (uint32_t block = 0; block < control->code->blocks.count; block++) {
            const dperf_block_facts *const facts = &control->blocks[block];
            const dperf_graph_site branch = branch_of(graph, instance, block);
            if (!facts->live) {
                continue;
            }
            connect_phis(graph, instance, block);
            if (facts->steers != DPERF_REASON_NONE) {
                dperf_add_sink(graph, dperf_graph_node_at(graph, branch), facts->steers, branch);
            } else if (facts->imbalance > FREE_WEIGHT && facts->imbalance > free_weight(graph, branch, around)) {
                dperf_add_sink(graph, dperf_graph_node_at(graph, branch), DPERF_REASON_BLOCK_COST, branch);
            }
        }
    }
    free(around);
}

#include "instrumenter/safety/solver/scratch.h"

#include "instrumenter/safety/program/dominators.h"
#include "instrumenter/safety/solver/paths.h"

enum {
    MOST_CELLS = 63
};

/* A set of cells has a bit for each, and this one for all other bytes. */
static const uint64_t OTHER_BYTES = UINT64_C(1) << MOST_CELLS;
static const uint64_t ALL_CELLS = UINT64_MAX;

/* Bytes that some store is sure to write. */
typedef struct {
    int64_t at;
    int64_t size;
} cell;

typedef struct {
    DPERF_ARRAY(cell) cells;
    uint64_t *live_after; /* for each block of its function; NULL if nothing is known */
} local;

struct dperf_scratch {
    const dperf_graph *graph;
    bool runs_in_order;
    dperf_adjacency forward;
    dperf_indexes *effects; /* of each object */
    dperf_map by_object;
    DPERF_ARRAY(local) locals;
};

/* What some code does to the cells: those that it may read first, and those that it may leave as they were. */
typedef struct {
    uint64_t read;
    uint64_t kept;
} passage;

typedef struct {
    uint32_t value;
    uint32_t callee; /* the part that it enters, or DPERF_NONE */
    passage own;
} event;

/* An instance that touches the local, or calls one that does. */
typedef struct {
    uint32_t instance;
    DPERF_ARRAY(event) events;
    passage whole;
    bool is_started;
} part;

typedef struct {
    const dperf_graph *graph;
    DPERF_ARRAY(part) parts; /* the local's own function first */
    dperf_map by_instance;
    bool is_lost; /* it may be read at a time that is not known */
} follower;

static const passage NOTHING = {0, UINT64_MAX};

static passage in_sequence(passage first, passage second)
{
    return (passage){first.read | (second.read & first.kept), first.kept & second.kept};
}

static bool is_covered(const local *variable, int64_t from, int64_t to)
{
    for (size_t i = 0; i < variable->cells.count && from < to;) {
        const cell each = variable->cells.items[i];
        const bool holds_first = each.at <= from && from < each.at + each.size;
        from = holds_first ? each.at + each.size : from;
        i = holds_first ? 0 : i + 1;
    }
    return from >= to;
}

static uint64_t cells_touched(const dperf_graph *graph, const local *variable, const dperf_access *access)
{
    const dperf_location *const place = &graph->locations.items[access->location];
    const bool is_inside = place->high > place->low && (access->size == DPERF_REST || place->step >= access->size);
    const bool is_known = place->stride == 0 &&
                          (is_inside ? is_covered(variable, place->low, place->high)
                                     : place->step == 0 && is_covered(variable, place->at, place->at + access->size));
    uint64_t cells = is_known ? 0 : OTHER_BYTES;
    for (size_t i = 0; i < variable->cells.count; i++) {
        const dperf_location at = {.object = place->object, .at = variable->cells.items[i].at};
        cells |= (uint64_t)dperf_locations_overlap(place, access->size, &at, variable->cells.items[i].size) << i;
    }
    return cells;
}

/* Floats seldom steer a run, and would use up the cells. */
static cell cell_stored(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const dperf_indexes *const targets = value->op == DPERF_OP_STORE && value->detail != DPERF_DATA_FLOAT
                                             ? &graph->nodes.items[dperf_operand_node(graph, site, 0)].targets
                                             : NULL;
    const dperf_location *const place =
        targets && targets->count == 1 ? &graph->locations.items[targets->items[0]] : NULL;
    return place && dperf_location_is_exact(place) ? (cell){place->at, value->number} : (cell){0, 0};
}

static uint64_t cells_within(const local *variable, cell written)
{
    uint64_t cells = 0;
    for (size_t i = 0; i < variable->cells.count; i++) {
        const cell each = variable->cells.items[i];
        cells |= (uint64_t)(written.at <= each.at && each.at + each.size <= written.at + written.size) << i;
    }
    return cells;
}

static void add_event(follower *state, uint32_t index, event added)
{
    const dperf_graph *const graph = state->graph;
    const uint32_t fresh = (uint32_t)state->parts.count;
    const uint32_t place = dperf_map_intern(&state->by_instance, index, fresh);
    if (place == fresh) {
        DPERF_PUSH(state->parts, (part){.instance = index, .whole = {ALL_CELLS, ALL_CELLS}});
    }
    DPERF_PUSH(state->parts.items[place].events, added);
    const dperf_instance *const instance = &graph->instances.items[index];
    const dperf_global *const function = &graph->program->globals.items[instance->global];
    /* The ways of exceptions are not followed. */
    state->is_lost |= (place > 0 ? function->catches : function->may_be_caught) ||
                      (place > 0 && instance->is_root && instance->global != graph->program->main);
    for (size_t i = 0; place == fresh && i < instance->callers.count; i++) {
        const dperf_graph_site call = instance->callers.items[i];
        const uint32_t named = dperf_direct_callee(dperf_code_of(graph, call.instance), dperf_value_at(graph, call));
        /* A library may call back at any time, and a pointer may lead elsewhere. */
        state->is_lost |= named != instance->global && named != DPERF_NONE;
        add_event(state, call.instance, (event){call.value, place, {0, named == DPERF_NONE ? ALL_CELLS : 0}});
    }
}

static int latest_first(const void *left, const void *right)
{
    const event *const a = left;
    const event *const b = right;
    return (a->value < b->value) - (a->value > b->value);
}

static passage through_part(follower *state, uint32_t index, uint64_t *live_after);

static passage *through_blocks(follower *state, uint32_t index)
{
    const part *const own = &state->parts.items[index];
    const dperf_control *const control = state->graph->instances.items[own->instance].control;
    passage *const blocks = dperf_alloc(control->code->blocks.count, sizeof *blocks);
    for (size_t i = 0; i < control->code->blocks.count; i++) {
        blocks[i] = NOTHING;
    }
    qsort(own->events.items, own->events.count, sizeof *own->events.items, latest_first);
    DPERF_EACH (each, own->events) {
        passage step = each->own;
        if (each->callee != DPERF_NONE) {
            const passage inside = through_part(state, each->callee, NULL);
            step = (passage){inside.read, inside.kept | step.kept};
        }
        const uint32_t block = control->block_of[each->value];
        if (block != DPERF_NONE) {
            blocks[block] = in_sequence(step, blocks[block]);
        }
    }
    return blocks;
}

/* A recursive call finds the answer that is always safe. */
static passage through_part(follower *state, uint32_t index, uint64_t *live_after)
{
    part *const own = &state->parts.items[index];
    if (own->is_started) {
        return own->whole;
    }
    own->is_started = true;
    const dperf_control *const control = state->graph->instances.items[own->instance].control;
    passage *const blocks = through_blocks(state, index);
    passage *const onward = dperf_alloc(control->code->blocks.count, sizeof *onward); /* from each block's start */
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t block = control->code->blocks.count; block-- > 0;) {
            passage after = {0, control->blocks[block].next.count ? 0 : ALL_CELLS};
            DPERF_EACH (next, control->blocks[block].next) {
                after = (passage){after.read | onward[*next].read, after.kept | onward[*next].kept};
            }
            const passage before = in_sequence(blocks[block], after);
            changed |= before.read != onward[block].read || before.kept != onward[block].kept;
            onward[block] = before;
            if (live_after) {
                live_after[block] = after.read;
            }
        }
    }
    own->whole = onward[0];
    free(onward);
    free(blocks);
    return own->whole;
}

static void add_reads(follower *state, const dperf_scratch *scratch, const local *variable, const dperf_access *read)
{
    const uint64_t cells = cells_touched(state->graph, variable, read);
    for (uint32_t edge = scratch->forward.first[read->node]; edge < scratch->forward.first[read->node + 1]; edge++) {
        const dperf_graph_node *const reader = &state->graph->nodes.items[scratch->forward.other_end[edge]];
        state->is_lost |= reader->site.instance == DPERF_NONE || reader->is_timeless;
        if (!state->is_lost) {
            add_event(state, reader->site.instance, (event){reader->site.value, DPERF_NONE, {cells, ALL_CELLS}});
        }
    }
}

/* Whether it stands for one piece of memory at a time, and all its reads are listed. */
static bool can_follow(const dperf_graph *graph, const dperf_graph_object *object)
{
    const dperf_instance *const owner = &graph->instances.items[object->origin.instance];
    const uint32_t block = owner->control->block_of[object->origin.value];
    return !object->escaped && object->copies.count == 0 && !owner->is_recursive &&
           (block == DPERF_NONE || owner->control->blocks[block].loop == DPERF_NONE);
}

static local follow(const dperf_scratch *scratch, uint32_t index)
{
    const dperf_graph *const graph = scratch->graph;
    const dperf_graph_object *const object = &graph->objects.items[index];
    local variable = {0};
    DPERF_EACH (effect, scratch->effects[index]) {
        const cell written = cell_stored(graph, graph->effects.items[*effect].site);
        if (variable.cells.count < MOST_CELLS && !is_covered(&variable, written.at, written.at + written.size)) {
            DPERF_PUSH(variable.cells, written);
        }
    }
    if (variable.cells.count == 0 || !scratch->runs_in_order || !can_follow(graph, object)) {
        return variable;
    }
    follower state = {.graph = graph};
    dperf_map_put(&state.by_instance, object->origin.instance, 0);
    DPERF_PUSH(state.parts, (part){.instance = object->origin.instance});
    DPERF_EACH (effect, scratch->effects[index]) {
        const dperf_graph_site site = graph->effects.items[*effect].site;
        const uint64_t cells = cells_within(&variable, cell_stored(graph, site));
        if (cells) {
            add_event(&state, site.instance, (event){site.value, DPERF_NONE, {0, ~cells}});
        }
    }
    DPERF_EACH (read, object->reads) {
        add_reads(&state, scratch, &variable, read);
    }
    if (!state.is_lost && state.parts.items[0].events.count > 0) {
        variable.live_after =
            dperf_alloc(dperf_code_of(graph, object->origin.instance)->blocks.count, sizeof(uint64_t));
        through_part(&state, 0, variable.live_after);
    }
    DPERF_EACH (each, state.parts) {
        free(each->events.items);
    }
    free(state.parts.items);
    dperf_map_free(&state.by_instance);
    return variable;
}

bool dperf_is_dead_after(dperf_scratch *scratch, const dperf_effect *effect, uint32_t block)
{
    const uint32_t fresh = (uint32_t)scratch->locals.count;
    const uint32_t index = dperf_map_intern(&scratch->by_object, effect->object, fresh);
    if (index == fresh) {
        DPERF_PUSH(scratch->locals, follow(scratch, effect->object));
    }
    const local *const variable = &scratch->locals.items[index];
    DPERF_EACH (write, scratch->graph->objects.items[effect->object].writes) {
        if (variable->live_after && write->node == effect->node) {
            return !(cells_touched(scratch->graph, variable, write) & variable->live_after[block]);
        }
    }
    return false;
}

dperf_scratch *dperf_scratch_new(const dperf_graph *graph)
{
    dperf_scratch *const scratch = dperf_alloc(1, sizeof *scratch);
    scratch->graph = graph;
    scratch->runs_in_order = dperf_runs_in_order(graph->program);
    scratch->forward = dperf_adjacency_new(graph, false);
    scratch->effects = dperf_alloc(graph->objects.count, sizeof *scratch->effects);
    for (uint32_t i = 0; i < graph->effects.count; i++) {
        DPERF_PUSH(scratch->effects[graph->effects.items[i].object], i);
    }
    return scratch;
}

void dperf_scratch_free(dperf_scratch *scratch)
{
    DPERF_EACH (variable, scratch->locals) {
        free(variable->cells.items);
        free(variable->live_after);
    }
    free(scratch->locals.items);
    dperf_map_free(&scratch->by_object);
    dperf_free_lists(scratch->effects, (uint32_t)scratch->graph->objects.count);
    dperf_adjacency_free(&scratch->forward);
    free(scratch);
}

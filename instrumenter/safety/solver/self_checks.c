/* Recognises a program's checks of its own results. From a condition with one value assumed, it follows constants
 * forward through flags, calls and reductions; the value is the failing one if no path then ends well. */
#include "instrumenter/safety/solver/graph.h"

#include <string.h>

enum {
    MOST_FACTS = 24,
    /* Most checks fail within a few steps. Longer searches share a budget, so that the work stays linear. */
    FEW_STEPS = 200,
    MOST_STEPS = 200000,
    MOST_STEPS_IN_ALL = 8000000
};

/* Stands for any number above 0. */
static const int64_t POSITIVE = INT64_MAX;
/* Stands for any number from 0 on, and serves only in a comparison. */
static const int64_t NATURAL = INT64_MIN;
static const uint32_t MEMORY = UINT32_C(1) << 31;

/* What is known on all paths to a point: the values of nodes, and with MEMORY of locations. The oldest are forgotten
 * first, but for `kept`, which were learnt before the paths first forked. */
typedef struct {
    uint32_t count;
    uint32_t kept;
    uint32_t keys[MOST_FACTS];
    int64_t numbers[MOST_FACTS];
} facts;

typedef struct {
    dperf_graph_site site;
    facts known;
    bool pending;
} point;

typedef struct {
    dperf_graph *graph;
    DPERF_ARRAY(point) points;
    dperf_map point_at;
    dperf_indexes pending;
    uint32_t steps;
    uint32_t most_steps;
    bool may_end_well;
} search;

static const int64_t *find(const facts *known, uint32_t key)
{
    for (uint32_t i = 0; i < known->count; i++) {
        if (known->keys[i] == key) {
            return &known->numbers[i];
        }
    }
    return NULL;
}

static void forget_at(facts *known, uint32_t position)
{
    known->count--;
    known->kept -= position < known->kept;
    memmove(known->keys + position, known->keys + position + 1, (known->count - position) * sizeof *known->keys);
    memmove(known->numbers + position, known->numbers + position + 1,
            (known->count - position) * sizeof *known->numbers);
}

/* `number` is NULL where the value is unknown. */
static void learn(facts *known, uint32_t key, const int64_t *number)
{
    const int64_t copy = number ? *number : 0;
    const int64_t *const old = find(known, key);
    if (old && number) {
        known->numbers[old - known->numbers] = copy;
        return;
    }
    if (old || (number && known->count == MOST_FACTS)) {
        forget_at(known, old ? (uint32_t)(old - known->numbers) : known->kept < MOST_FACTS / 2 ? known->kept : 0);
    }
    if (number) {
        known->keys[known->count] = key;
        known->numbers[known->count++] = copy;
    }
}

static void reach(search *state, dperf_graph_site site, const facts *known)
{
    const uint32_t fresh = (uint32_t)state->points.count;
    const uint32_t index = dperf_map_intern(&state->point_at, dperf_graph_node_at(state->graph, site), fresh);
    if (index == fresh) {
        DPERF_PUSH(state->points, (point){site, *known, false});
    }
    point *const at = &state->points.items[index];
    bool changed = index == fresh;
    for (uint32_t i = at->known.count; i-- > 0;) {
        const int64_t *const other = find(known, at->known.keys[i]);
        const int64_t before = at->known.numbers[i];
        if (other && *other > 0 && before > 0) {
            at->known.numbers[i] = *other == before ? before : POSITIVE;
            changed |= at->known.numbers[i] != before;
        } else if (!other || *other != before) {
            forget_at(&at->known, i);
            changed = true;
        }
    }
    if (changed && !at->pending) {
        at->pending = true;
        DPERF_PUSH(state->pending, index);
    }
}

static const int64_t *operand_or_natural(const search *state, const facts *known, dperf_graph_site site,
                                         uint32_t position)
{
    if (position >= dperf_value_at(state->graph, site)->operand_count) {
        return NULL;
    }
    const dperf_graph_site source = dperf_operand_site(state->graph, site, position);
    const dperf_summary_value *const constant = dperf_constant_at(state->graph, source);
    return constant && constant->op == DPERF_OP_CONSTANT ? &constant->number
                                                         : find(known, dperf_graph_node_at(state->graph, source));
}

static const int64_t *operand(const search *state, const facts *known, dperf_graph_site site, uint32_t position)
{
    const int64_t *const number = operand_or_natural(state, known, site, position);
    return number && *number == NATURAL ? NULL : number;
}

/* Whether a value starts at 0 or more and only ever grows, as a count of errors does. */
static bool is_count(const dperf_graph *graph, dperf_graph_site site, dperf_indexes *assumed)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    DPERF_EACH (earlier, *assumed) {
        if (*earlier == site.value) {
            return true;
        }
    }
    DPERF_PUSH(*assumed, site.value);
    bool counts = value->op == DPERF_OP_PHI || value->op == DPERF_OP_SELECT ||
                  (value->op == DPERF_OP_COMPUTE && value->detail == DPERF_OPERATOR_ADD);
    for (uint32_t i = value->op == DPERF_OP_SELECT; counts && i < value->operand_count; i++) {
        counts = is_count(graph, dperf_operand_site(graph, site, i), assumed);
    }
    return counts || (value->op == DPERF_OP_CONSTANT && value->number >= 0);
}

static bool compare(uint8_t operator, int64_t a, int64_t b, int64_t *result)
{
    if (a == POSITIVE || b == POSITIVE) {
        /* Decided only against 0. Signed and unsigned order agree on that. */
        if (a != 0 && b != 0) {
            return false;
        }
    } else if (operator>= DPERF_OPERATOR_LESS &&(a < 0 || b < 0)) {
        return false;
    }
    *result = operator== DPERF_OPERATOR_EQUAL     ? a == b
              : operator== DPERF_OPERATOR_UNEQUAL ? a != b
              : operator== DPERF_OPERATOR_LESS    ? a < b
                                                  : a <= b;
    return true;
}

/* As in `if (found >= 0)`, after a search that starts at -1. */
static bool compare_natural(const search *state, const facts *known, dperf_graph_site site, int64_t *result)
{
    const uint8_t kind = dperf_value_at(state->graph, site)->detail;
    const int64_t *const a = operand_or_natural(state, known, site, 0);
    const int64_t *const b = operand_or_natural(state, known, site, 1);
    if (!a || !b || (*a == NATURAL) == (*b == NATURAL)) {
        return false;
    }
    const int64_t other = *a == NATURAL ? *b : *a;
    *result = kind == DPERF_OPERATOR_UNEQUAL || kind == DPERF_OPERATOR_LESS_OR_EQUAL;
    return kind == DPERF_OPERATOR_LESS            ? *a == NATURAL && other == 0
           : kind == DPERF_OPERATOR_LESS_OR_EQUAL ? *b == NATURAL && other == 0
                                                  : kind >= DPERF_OPERATOR_EQUAL && other == -1;
}

static bool compute(const search *state, const facts *known, dperf_graph_site site, int64_t *result)
{
    const uint8_t operator= dperf_value_at(state->graph, site)->detail;
    const int64_t *const a = operand(state, known, site, 0);
    const int64_t *const b = operand(state, known, site, 1);
    const bool both = a && b && *a != POSITIVE && *b != POSITIVE;
    const bool any_positive = (a && *a > 0) || (b && *b > 0);
    switch (operator) {
    case DPERF_OPERATOR_COPY:
        *result = a ? *a : 0;
        return a && dperf_value_at(state->graph, site)->operand_count == 1;
    case DPERF_OPERATOR_ADD: {
        dperf_indexes assumed = {0};
        const bool grows =
            any_positive && ((a && b && *a >= 0 && *b >= 0) ||
                             is_count(state->graph, dperf_operand_site(state->graph, site, a && *a > 0), &assumed));
        free(assumed.items);
        *result = POSITIVE;
        return grows;
    }
    case DPERF_OPERATOR_AND:
        *result = both ? *a & *b : 0;
        return both || (a && *a == 0) || (b && *b == 0);
    case DPERF_OPERATOR_OR:
        *result = both ? *a | *b : POSITIVE;
        return both || any_positive;
    case DPERF_OPERATOR_XOR:
        *result = both ? *a ^ *b : 0;
        return both;
    default:
        return operator>= DPERF_OPERATOR_EQUAL &&(a && b ? compare(operator, * a, *b, result)
                                                         : compare_natural(state, known, site, result));
    }
}

/* The key of the one variable that a pointer names, or 0. */
static uint32_t variable_at(const dperf_graph *graph, uint32_t pointer)
{
    const dperf_indexes *const targets = &graph->nodes.items[pointer].targets;
    if (targets->count != 1 || !dperf_location_is_exact(&graph->locations.items[targets->items[0]])) {
        return 0;
    }
    const dperf_graph_object *const object = &graph->objects.items[dperf_object_at(graph, targets->items[0])];
    const bool repeats =
        object->origin.instance != DPERF_NONE && graph->instances.items[object->origin.instance].is_recursive;
    return object->is_heap || object->escaped || repeats ? 0 : MEMORY | targets->items[0];
}

static void store(const dperf_graph *graph, facts *known, uint32_t pointer, int64_t size, const int64_t *number)
{
    const int64_t copy = number ? *number : 0;
    for (uint32_t i = known->count; i-- > 0;) {
        bool overwritten = false;
        DPERF_EACH (target, graph->nodes.items[pointer].targets) {
            overwritten |=
                (known->keys[i] & MEMORY) && dperf_locations_overlap(&graph->locations.items[known->keys[i] & ~MEMORY],
                                                                     1, &graph->locations.items[*target], size);
        }
        if (overwritten) {
            forget_at(known, i);
        }
    }
    if (number && variable_at(graph, pointer)) {
        learn(known, variable_at(graph, pointer), &copy);
    }
}

/* Open MPI's numbers for Fortran are the low bits of MPICH's.
 * What MPI_Allreduce gives every rank if this one gives it `number`: a failure flag survives the usual reductions. */
static const int64_t *reduced(const dperf_graph *graph, dperf_graph_site call, const int64_t *number)
{
    static const struct {
        const char *name;
        int64_t mpich;
        bool keeps_zero;
    } reductions[] = {{"max", 0x58000001, false}, {"min", 0x58000002, true},  {"sum", 0x58000003, false},
                      {"prod", 0x58000004, true}, {"land", 0x58000005, true}, {"band", 0x58000006, true},
                      {"lor", 0x58000007, false}, {"bor", 0x58000008, false}};
    const dperf_summary_value *const op = dperf_constant_at(graph, dperf_operand_site(graph, call, 5));
    const char *const name =
        op && op->op == DPERF_OP_SYMBOL ? strrchr(graph->program->globals.items[op->number].symbol->name, '_') : NULL;
    for (size_t i = 0; op && number && i < DPERF_COUNT(reductions); i++) {
        if (name ? strcasecmp(name + 1, reductions[i].name) == 0
                 : (op->number & 0xffffff) == (reductions[i].mpich & 0xffffff)) {
            return reductions[i].keeps_zero ? (*number == 0 ? number : NULL) : (*number > 0 ? &POSITIVE : NULL);
        }
    }
    return NULL;
}

/* Returns whether the path goes on after the call. */
static bool call_model(search *state, facts *known, dperf_graph_site site, const dperf_model *model)
{
    const dperf_graph *const graph = state->graph;
    const uint32_t count = dperf_value_at(graph, site)->operand_count;
    if (model->kind == DPERF_MODEL_EXIT || model->kind == DPERF_MODEL_THROW) {
        const int64_t *const status = model->kind == DPERF_MODEL_EXIT ? operand(state, known, site, 1) : NULL;
        state->may_end_well |= !status || (*status & 0xff) == 0;
        return false;
    }
    if (model->family && strcmp(model->family, "allreduce") == 0 && count == 7) {
        const bool in_place = graph->nodes.items[dperf_operand_node(graph, site, 1)].targets.count == 0;
        const uint32_t sent = variable_at(graph, dperf_operand_node(graph, site, in_place ? 2 : 1));
        store(graph, known, dperf_operand_node(graph, site, 2), DPERF_REST,
              reduced(graph, site, sent ? find(known, sent) : NULL));
        return true;
    }
    for (uint32_t i = 1; i < count; i++) {
        if (dperf_value_at(graph, site)->detail || !strchr("vrpS", dperf_model_letter(model, i - 1))) {
            store(graph, known, dperf_operand_node(graph, site, i), DPERF_REST, NULL);
        }
    }
    return true;
}

static void enter_block(search *state, facts known, uint32_t instance, uint32_t from, uint32_t block)
{
    const dperf_code *const code = dperf_code_of(state->graph, instance);
    const facts before = known;
    dperf_graph_site site = {instance, code->blocks.items[block].first_value};
    for (const dperf_summary_value *phi; (phi = &code->values.items[site.value])->op == DPERF_OP_PHI; site.value++) {
        uint32_t position = 0;
        while (position < phi->operand_count &&
               dperf_summary_operand(code, phi, phi->operand_count + position) != from) {
            position++;
        }
        const int64_t *number = operand_or_natural(state, &before, site, position);
        if (!number && position < phi->operand_count && !before.kept) {
            dperf_indexes assumed = {0};
            number =
                is_count(state->graph, dperf_operand_site(state->graph, site, position), &assumed) ? &NATURAL : NULL;
            free(assumed.items);
        }
        learn(&known, dperf_graph_node_at(state->graph, site), number);
    }
    if (state->graph->instances.items[instance].control->blocks[block].live) {
        reach(state, site, &known);
    }
}

static void leave_block(search *state, facts *known, dperf_graph_site last)
{
    const dperf_control *const control = state->graph->instances.items[last.instance].control;
    const uint32_t from = control->block_of[last.value];
    const dperf_basic_block *const block = &control->code->blocks.items[from];
    const bool is_branch = dperf_value_at(state->graph, last)->op == DPERF_OP_BRANCH;
    const int64_t *const tested = is_branch ? operand(state, known, last, 0) : NULL;
    uint32_t taken = tested ? 0 : DPERF_NONE;
    for (uint32_t i = 1; taken == 0 && i < block->successor_count; i++) {
        const int64_t *const label = operand(state, known, last, i);
        taken = !label || (*tested == POSITIVE && *label > 0) ? DPERF_NONE : *label == *tested ? i : 0;
    }
    if (taken == DPERF_NONE && block->successor_count > 1 && known->kept == 0) {
        known->kept = known->count;
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        if (taken == DPERF_NONE || taken == i) {
            enter_block(state, *known, last.instance, from, control->code->pool.items[block->first_successor + i]);
        }
    }
}

static void resume_after(search *state, facts *known, dperf_graph_site call)
{
    const dperf_control *const control = state->graph->instances.items[call.instance].control;
    const dperf_basic_block *const block = &control->code->blocks.items[control->block_of[call.value]];
    if (call.value + 1 == block->first_value + block->value_count) {
        leave_block(state, known, call);
    } else if (call.value + 1 < control->blocks[control->block_of[call.value]].end) {
        reach(state, (dperf_graph_site){call.instance, call.value + 1}, known);
    }
}

static bool dies_with(const dperf_graph *graph, uint32_t key, uint32_t instance)
{
    const dperf_graph_site origin = key & MEMORY ? graph->objects.items[dperf_object_at(graph, key & ~MEMORY)].origin
                                                 : graph->nodes.items[key].site;
    return origin.instance == instance;
}

static void return_from(search *state, const facts *known, dperf_graph_site site)
{
    const dperf_instance *const instance = &state->graph->instances.items[site.instance];
    const int64_t *const result = operand(state, known, site, 0);
    state->may_end_well |=
        instance->is_root && (instance->global != state->graph->program->main || !result || (*result & 0xff) == 0);
    DPERF_EACH (call, instance->callers) {
        facts after = *known;
        for (uint32_t i = after.count; !instance->is_recursive && i-- > 0;) {
            if (dies_with(state->graph, after.keys[i], site.instance)) {
                forget_at(&after, i);
            }
        }
        learn(&after, dperf_graph_node_at(state->graph, *call), result);
        after.kept = result && after.count < MOST_FACTS / 2 ? after.count : after.kept;
        /* Where nothing is known any more, the run goes on as it would have with the other value. */
        state->may_end_well |= (instance->is_recursive && result) || after.count == 0;
        resume_after(state, &after, *call);
    }
}

/* Returns whether the path goes on after the call without a detour. */
static bool call_global(search *state, facts *known, dperf_graph_site site, uint32_t global)
{
    dperf_graph *const graph = state->graph;
    const uint32_t callee = global == DPERF_NONE ? DPERF_NONE : dperf_callee_of(graph, site, global);
    if (global != DPERF_NONE && graph->program->globals.items[global].model) {
        return call_model(state, known, site, graph->program->globals.items[global].model);
    }
    if (callee == DPERF_NONE) {
        state->may_end_well = true;
        return false;
    }
    const dperf_instance *const instance = &graph->instances.items[callee];
    const dperf_code *const code = instance->control->code;
    bool matters = instance->control->may_succeed;
    for (uint32_t i = 0; i < known->count; i++) {
        matters |= (known->keys[i] & MEMORY) != 0;
    }
    facts inside = *known;
    for (uint32_t i = 0; i < code->values.count; i++) {
        if (code->values.items[i].op == DPERF_OP_PARAMETER) {
            const uint32_t position = (uint32_t)code->values.items[i].number + 1;
            learn(&inside, instance->first_node + i, operand(state, known, site, position));
            matters |= position < dperf_value_at(graph, site)->operand_count &&
                       find(known, dperf_operand_node(graph, site, position));
        }
    }
    if (matters && instance->control->blocks[0].live) {
        state->may_end_well |= instance->is_recursive && instance->control->may_succeed;
        reach(state, (dperf_graph_site){callee, 0}, &inside);
    }
    return !matters && instance->control->returns;
}

static bool call_function(search *state, facts *known, dperf_graph_site site)
{
    const dperf_graph *const graph = state->graph;
    const dperf_indexes *const targets = &graph->nodes.items[dperf_operand_node(graph, site, 0)].targets;
    bool goes_on = targets->count == 0;
    learn(known, dperf_graph_node_at(graph, site), NULL);
    DPERF_EACH (target, *targets) {
        const uint32_t object = dperf_object_at(graph, *target);
        const uint32_t global = graph->objects.items[object].global;
        if (object == DPERF_OBJECT_OUTSIDE ||
            (global != DPERF_NONE && (graph->program->globals.items[global].symbol->flags & DPERF_SYMBOL_FUNCTION))) {
            goes_on |= call_global(state, known, site, global);
        }
    }
    return goes_on;
}

static bool step(search *state, facts *known, dperf_graph_site site)
{
    const dperf_graph *const graph = state->graph;
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const int64_t *result = NULL;
    int64_t computed;
    switch (value->op) {
    case DPERF_OP_CALL:
        return call_function(state, known, site);
    case DPERF_OP_RETURN:
        return_from(state, known, site);
        return false;
    case DPERF_OP_STORE:
    case DPERF_OP_EXCHANGE:
        store(graph, known, dperf_operand_node(graph, site, 0), value->number,
              value->op == DPERF_OP_STORE ? operand(state, known, site, 1) : NULL);
        break;
    case DPERF_OP_LOAD:
        result = variable_at(graph, dperf_operand_node(graph, site, 0))
                     ? find(known, variable_at(graph, dperf_operand_node(graph, site, 0)))
                     : NULL;
        break;
    case DPERF_OP_COMPUTE:
        result = compute(state, known, site, &computed) ? &computed : NULL;
        break;
    case DPERF_OP_CONDITION:
        result = operand(state, known, site, 0);
        break;
    case DPERF_OP_SELECT: {
        const int64_t *const test = operand(state, known, site, 0);
        const int64_t *const yes = operand(state, known, site, 1);
        const int64_t *const no = operand(state, known, site, 2);
        result = test                               ? (*test ? yes : no)
                 : yes && no && *yes == *no         ? yes
                 : yes && no && *yes > 0 && *no > 0 ? &POSITIVE
                                                    : NULL;
        break;
    }
    default:
        state->may_end_well |= value->op == DPERF_OP_RESUME;
        break;
    }
    learn(known, dperf_graph_node_at(graph, site), result);
    return true;
}

static void follow(search *state, dperf_graph_site site, facts known)
{
    const dperf_control *const control = state->graph->instances.items[site.instance].control;
    const uint32_t block = control->block_of[site.value];
    for (; site.value < control->blocks[block].end; site.value++) {
        state->may_end_well |= ++state->steps > state->most_steps;
        if (!step(state, &known, site)) {
            return;
        }
    }
    if (control->blocks[block].next.count > 0) {
        leave_block(state, &known, (dperf_graph_site){site.instance, site.value - 1});
    }
}

static bool always_fails(dperf_graph *graph, dperf_graph_site condition, int64_t value, uint32_t most_steps)
{
    search state = {.graph = graph, .most_steps = most_steps};
    facts known = {0};
    learn(&known, dperf_graph_node_at(graph, condition), &value);
    resume_after(&state, &known, condition);
    /* In order of arrival, so that an ending close by is found before a long way round is walked. */
    for (size_t i = 0; i < state.pending.count && !state.may_end_well; i++) {
        point *const at = &state.points.items[state.pending.items[i]];
        at->pending = false;
        follow(&state, at->site, at->known);
    }
    free(state.points.items);
    free(state.pending.items);
    dperf_map_free(&state.point_at);
    graph->check_steps += most_steps > FEW_STEPS ? state.steps : 0;
    return !state.may_end_well;
}

bool dperf_is_self_check(dperf_graph *graph, dperf_graph_site site, bool *passing)
{
    /* Should the other value fail too, the full run does, and nothing is promised. */
    for (uint32_t attempt = 0; attempt < (graph->check_steps < MOST_STEPS_IN_ALL ? 4U : 2U); attempt++) {
        *passing = attempt % 2;
        if (always_fails(graph, site, !*passing, attempt < 2 ? FEW_STEPS : MOST_STEPS)) {
            return true;
        }
    }
    return false;
}

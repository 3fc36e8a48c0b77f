/* Calls. A function gets a copy in the graph for each call, so that a helper or an allocation wrapper does not mix its
 * callers' data; only functions that would make the graph too large share one. */
#include "instrumenter/safety/solver/graph.h"

#include <string.h>

enum {
    /* The graph may have this many values, and this many for each of the program's own. */
    BASE_BUDGET = 150000,
    BUDGET_PER_VALUE = 4,
    ALWAYS_COPIED = 100,
    MOST_COPIED_VALUES = 10000, /* of one function */
    /* Calls through pointers are not in the estimate. Past this multiple of the budget nothing more is copied. */
    OVERRUN = 4
};

typedef struct {
    dperf_graph *graph;
    uint64_t limit;
    uint64_t *size; /* with the copies that it brings along; 0 until known */
    uint64_t shared_total;
} sizing;

static uint64_t copied_size(sizing *state, uint32_t global)
{
    const dperf_global *const function = &state->graph->program->globals.items[global];
    if (!dperf_has_code(function)) {
        return 0;
    }
    if (state->size[global] == 0) {
        const dperf_code *const code = &function->symbol->code;
        uint64_t size = state->size[global] = code->values.count;
        state->graph->is_shared[global] = false;
        DPERF_EACH (value, code->values) {
            const uint32_t callee = value->op == DPERF_OP_CALL ? dperf_direct_callee(code, value) : DPERF_NONE;
            size += callee == DPERF_NONE ? 0 : copied_size(state, callee);
        }
        state->size[global] = size;
        state->graph->is_shared[global] = size > state->limit;
        state->shared_total += size > state->limit ? size : 0;
    }
    return state->graph->is_shared[global] ? 0 : state->size[global];
}

static uint64_t budget_of(const dperf_program *program)
{
    uint64_t budget = BASE_BUDGET;
    DPERF_EACH (global, program->globals) {
        budget += BUDGET_PER_VALUE * global->symbol->code.values.count;
    }
    return budget;
}

void dperf_choose_shared_functions(dperf_graph *graph)
{
    const dperf_program *const program = graph->program;
    const uint64_t budget = budget_of(program);
    graph->most_nodes = OVERRUN * budget;
    graph->is_shared = dperf_alloc(program->globals.count, sizeof *graph->is_shared);
    graph->copies = dperf_alloc(program->globals.count, sizeof *graph->copies);
    sizing state = {graph, budget, dperf_alloc(program->globals.count, sizeof *state.size), 0};
    for (;; state.limit /= 4) {
        memset(state.size, 0, program->globals.count * sizeof *state.size);
        state.shared_total = 0;
        const uint64_t from_main = program->main == DPERF_NONE ? 0 : copied_size(&state, program->main);
        const uint64_t total = from_main + state.shared_total;
        for (uint32_t i = 0; i < program->globals.count; i++) {
            copied_size(&state, i);
        }
        if (total <= budget || state.limit / 4 < ALWAYS_COPIED) {
            break;
        }
    }
    free(state.size);
}

static uint32_t new_instance(dperf_graph *graph, uint32_t global)
{
    const uint32_t index = (uint32_t)graph->instances.count;
    dperf_instance instance = {.global = global,
                               .control = dperf_control_of(&graph->controls, global),
                               .first_node = (uint32_t)graph->nodes.count};
    const dperf_code *const code = instance.control->code;
    for (uint32_t i = 0; i < code->values.count; i++) {
        const uint32_t node = dperf_new_node(graph, (dperf_graph_site){index, i});
        graph->nodes.items[node].holds_no_address = code->values.items[i].type == DPERF_TYPE_NUMBER;
    }
    instance.called = dperf_new_node(graph, DPERF_NO_SITE);
    instance.result = dperf_new_node(graph, DPERF_NO_SITE);
    instance.extra_arguments = dperf_new_node(graph, DPERF_NO_SITE);
    DPERF_PUSH(graph->instances, instance);
    return index;
}

static uint32_t first_caller(const dperf_graph *graph, uint32_t instance)
{
    const dperf_instance *const callee = &graph->instances.items[instance];
    const uint32_t caller = callee->callers.count ? callee->callers.items[0].instance : DPERF_NONE;
    return caller < instance ? caller : DPERF_NONE;
}

static uint32_t choose_instance(dperf_graph *graph, dperf_graph_site call, uint32_t global)
{
    for (uint32_t above = call.instance; above != DPERF_NONE; above = first_caller(graph, above)) {
        if (graph->instances.items[above].global == global) {
            return above;
        }
    }
    const uint32_t fresh = (uint32_t)graph->instances.count;
    /* Calls through pointers are not in the estimate, and may copy a large function again and again. */
    const size_t size = graph->program->globals.items[global].symbol->code.values.count;
    const bool is_spent = size > ALWAYS_COPIED && ++graph->copies[global] * size > MOST_COPIED_VALUES;
    const bool shares =
        graph->is_shared[global] || is_spent || call.instance == DPERF_NONE || graph->nodes.count > graph->most_nodes;
    const uint32_t instance = shares ? dperf_intern(graph, 's', global, 0, 0, fresh) : fresh;
    return instance == fresh ? new_instance(graph, global) : instance;
}

static uint64_t call_key(dperf_graph_site call, uint32_t global)
{
    return dperf_hash_mix(dperf_hash_mix('i', (uint64_t)call.instance << 32 | call.value), global);
}

uint32_t dperf_callee_of(const dperf_graph *graph, dperf_graph_site call, uint32_t global)
{
    const uint32_t *const instance = dperf_map_find(&graph->known, call_key(call, global));
    return instance ? *instance : DPERF_NONE;
}

static uint32_t enter(dperf_graph *graph, dperf_graph_site call, uint32_t global)
{
    uint32_t index = dperf_callee_of(graph, call, global);
    if (index != DPERF_NONE) {
        return index;
    }
    index = choose_instance(graph, call, global);
    dperf_map_put(&graph->known, call_key(call, global), index);
    if (call.instance == DPERF_NONE) {
        graph->instances.items[index].is_root = true;
    } else {
        DPERF_PUSH(graph->instances.items[index].callers, call);
        dperf_add_edge(graph, dperf_runs(graph, call), graph->instances.items[index].called);
    }
    return index;
}

/* Gives each parameter its argument from `call`, or `argument` when there is no call. Returns how many took one. */
static uint32_t bind_parameters(dperf_graph *graph, uint32_t instance, const dperf_graph_site *call, uint32_t argument)
{
    const dperf_code *const code = dperf_code_of(graph, instance);
    const dperf_basic_block *const last = &code->blocks.items[code->blocks.count - 1];
    uint32_t count = 0;
    /* Parameters come first among the values of no block. */
    for (uint32_t i = last->first_value + last->value_count;
         i < code->values.count && code->values.items[i].op == DPERF_OP_PARAMETER; i++) {
        const uint32_t parameter = dperf_graph_node_at(graph, (dperf_graph_site){instance, i});
        if (!call) {
            dperf_pass_value(graph, argument, parameter);
        } else if (++count < dperf_value_at(graph, *call)->operand_count) {
            dperf_pass_value(graph, dperf_operand_node(graph, *call, count), parameter);
        }
    }
    return count;
}

uint32_t dperf_call_back(dperf_graph *graph, dperf_graph_site call, uint32_t global, uint32_t argument)
{
    const uint32_t instance = enter(graph, call, global);
    bind_parameters(graph, instance, NULL, argument);
    dperf_pass_value(graph, argument, graph->instances.items[instance].extra_arguments);
    return graph->instances.items[instance].result;
}

/* A library that may read a clock can pass that on only through its result, if it is given no memory and makes no MPI
 * calls. */
static void read_clock_unseen(dperf_graph *graph, dperf_graph_site call, uint32_t effects)
{
    const dperf_summary_value *const value = dperf_value_at(graph, call);
    bool is_contained = !(effects & DPERF_UNSEEN_MPI) && value->type == DPERF_TYPE_NUMBER;
    for (uint32_t i = 1; i < value->operand_count; i++) {
        is_contained &= dperf_value_at(graph, dperf_operand_site(graph, call, i))->type != DPERF_TYPE_POINTER;
    }
    dperf_add_edge(graph, graph->clock, dperf_graph_node_at(graph, call));
    if (!is_contained) {
        dperf_add_sink(graph, dperf_graph_node_at(graph, call), DPERF_REASON_UNSEEN_CODE, call);
    }
}

void dperf_call_unseen(dperf_graph *graph, dperf_graph_site call, uint32_t effects)
{
    for (uint32_t i = 1; i < dperf_value_at(graph, call)->operand_count; i++) {
        dperf_expose(graph, dperf_operand_node(graph, call, i), call);
    }
    dperf_pass_value(graph, graph->unknown, dperf_graph_node_at(graph, call));
    dperf_add_sink(graph, dperf_runs(graph, call), DPERF_REASON_UNSEEN_CODE, call);
    if (effects & DPERF_UNSEEN_CLOCK) {
        read_clock_unseen(graph, call, effects);
        effects &= ~(uint32_t)DPERF_UNSEEN_CLOCK;
    }
    if (effects & ~graph->unseen_effects) {
        graph->unseen_call = call;
    }
    graph->unseen_effects |= effects;
}

void dperf_call(dperf_graph *graph, dperf_graph_site call, uint32_t global)
{
    const dperf_global *const callee = &graph->program->globals.items[global];
    if (!dperf_is_first(graph, 'C', call.instance, call.value, global)) {
        return;
    }
    if (callee->model) {
        dperf_describe_library_call(graph, call, global);
        return;
    }
    if (!dperf_has_code(callee)) {
        dperf_call_unseen(graph, call, callee->unseen_effects);
        return;
    }
    const uint32_t instance = enter(graph, call, global);
    for (uint32_t i = bind_parameters(graph, instance, &call, DPERF_NONE) + 1;
         i < dperf_value_at(graph, call)->operand_count; i++) {
        const uint32_t extra = graph->instances.items[instance].extra_arguments;
        dperf_pass_value(graph, dperf_operand_node(graph, call, i), extra);
        /* A large struct is passed by its address, and taken from the va_list by value. */
        dperf_read_memory(graph, dperf_operand_node(graph, call, i), DPERF_REST, DPERF_DATA_ANY, extra);
    }
    dperf_pass_value(graph, graph->instances.items[instance].result, dperf_graph_node_at(graph, call));
}

#include "instrumenter/safety/solver/graph.h"

#include "instrumenter/safety/program/dominators.h"

#include <string.h>

uint32_t dperf_new_node(dperf_graph *graph, dperf_graph_site site)
{
    DPERF_PUSH(graph->nodes, (dperf_graph_node){.site = site, .first_use = DPERF_NONE});
    return (uint32_t)graph->nodes.count - 1;
}

void dperf_add_edge(dperf_graph *graph, uint32_t from, uint32_t to)
{
    DPERF_PUSH(graph->edges, (dperf_graph_edge){from, to});
}

void dperf_add_sink(dperf_graph *graph, uint32_t node, dperf_reason reason, dperf_graph_site site)
{
    DPERF_PUSH(graph->sinks, (dperf_sink){node, reason, site});
}

uint32_t dperf_intern(dperf_graph *graph, char kind, uint64_t a, uint64_t b, uint64_t c, uint32_t fresh)
{
    return dperf_map_intern(&graph->known, dperf_hash_mix(dperf_hash_mix(dperf_hash_mix((uint64_t)kind, a), b), c),
                            fresh);
}

bool dperf_is_first(dperf_graph *graph, char kind, uint64_t a, uint64_t b, uint64_t c)
{
    const size_t before = graph->known.count;
    dperf_intern(graph, kind, a, b, c, 0);
    return graph->known.count > before;
}

/* By a function that does nothing else, as the traits that give a C++ type's MPI datatype. */
static const dperf_summary_value *constant_returned(const dperf_graph *graph, dperf_graph_site call)
{
    const uint32_t global = dperf_direct_callee(dperf_code_of(graph, call.instance), dperf_value_at(graph, call));
    const uint32_t callee = global == DPERF_NONE ? DPERF_NONE : dperf_callee_of(graph, call, global);
    const dperf_code *const code = callee == DPERF_NONE ? NULL : dperf_code_of(graph, callee);
    if (!code || code->blocks.count != 1 || code->blocks.items[0].value_count != 1 ||
        code->values.items[0].op != DPERF_OP_RETURN || code->values.items[0].operand_count != 1) {
        return NULL;
    }
    const dperf_summary_value *const result = &code->values.items[dperf_summary_operand(code, code->values.items, 0)];
    return result->op == DPERF_OP_CONSTANT || result->op == DPERF_OP_SYMBOL ? result : NULL;
}

const dperf_summary_value *dperf_constant_at(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const dperf_instance *const instance = &graph->instances.items[site.instance];
    if (value->op == DPERF_OP_CONSTANT || value->op == DPERF_OP_SYMBOL) {
        return value;
    }
    /* SMPI's is a variable, which never changes. Its symbol stands for it. */
    const dperf_summary_value *const place =
        value->op == DPERF_OP_LOAD ? dperf_value_at(graph, dperf_operand_site(graph, site, 0)) : NULL;
    if (place && place->op == DPERF_OP_SYMBOL &&
        strcmp(graph->program->globals.items[place->number].symbol->name, "MPI_COMM_WORLD") == 0) {
        return place;
    }
    if (value->op == DPERF_OP_COMPUTE && value->detail == DPERF_OPERATOR_COPY && value->operand_count == 1) {
        return dperf_constant_at(graph, dperf_operand_site(graph, site, 0));
    }
    if (value->op == DPERF_OP_CALL) {
        return constant_returned(graph, site);
    }
    if (value->op != DPERF_OP_PARAMETER || instance->callers.count != 1 || instance->is_root) {
        return NULL;
    }
    const dperf_graph_site call = instance->callers.items[0];
    const bool is_passed =
        dperf_direct_callee(dperf_code_of(graph, call.instance), dperf_value_at(graph, call)) == instance->global &&
        value->number + 1 < dperf_value_at(graph, call)->operand_count;
    return is_passed ? dperf_constant_at(graph, dperf_operand_site(graph, call, (uint32_t)value->number + 1)) : NULL;
}

static void describe_outside(dperf_graph *graph)
{
    graph->clock = dperf_new_node(graph, DPERF_NO_SITE);
    graph->random = dperf_new_node(graph, DPERF_NO_SITE);
    graph->outside = dperf_new_node(graph, DPERF_NO_SITE);
    graph->unknown = dperf_new_node(graph, DPERF_NO_SITE);
    graph->nodes.items[graph->unknown].is_timeless = true;
    dperf_new_object(graph, DPERF_NO_SITE, false);
    dperf_new_object(graph, DPERF_NO_SITE, false);
    dperf_expose(graph, graph->outside, DPERF_NO_SITE);
    dperf_point_at(graph, graph->unknown, (dperf_location){.object = DPERF_OBJECT_OUTSIDE});
    dperf_point_at(graph, graph->outside, (dperf_location){.object = DPERF_OBJECT_OUTSIDE});
}

static void add_roots(dperf_graph *graph)
{
    const dperf_program *const program = graph->program;
    for (uint32_t i = 0; i < program->globals.count; i++) {
        const dperf_global *const global = &program->globals.items[i];
        if (dperf_has_code(global) && (i == program->main || (global->symbol->flags & DPERF_SYMBOL_AUTOMATIC))) {
            dperf_add_sink(graph, dperf_call_back(graph, DPERF_NO_SITE, i, graph->unknown), DPERF_REASON_EXIT,
                           DPERF_NO_SITE);
        }
        if (global->used_by_unseen_code) {
            dperf_point_at(graph, graph->outside, (dperf_location){.object = dperf_object_of_global(graph, i)});
        }
    }
}

/* An address made from an integer whose origin was lost may lead anywhere. */
static void complete_pointers(dperf_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const dperf_graph_site site = graph->nodes.items[i].site;
        if (site.value == DPERF_NONE || dperf_graph_node_at(graph, site) != i || graph->nodes.items[i].targets.count) {
            continue;
        }
        const dperf_summary_value *const value = dperf_value_at(graph, site);
        if (value->op == DPERF_OP_COMPUTE && value->type == DPERF_TYPE_POINTER) {
            dperf_pass_value(graph, graph->unknown, (uint32_t)i);
            dperf_settle(graph);
        }
    }
}

static void peel(dperf_graph *graph, const dperf_indexes *forward, const dperf_indexes *backward)
{
    size_t *const left = dperf_alloc(graph->instances.count, sizeof *left);
    dperf_indexes peeled = {0};
    for (uint32_t i = 0; i < graph->instances.count; i++) {
        left[i] = forward[i].count;
        if (left[i] == 0) {
            DPERF_PUSH(peeled, i);
        }
    }
    for (size_t i = 0; i < peeled.count; i++) {
        const uint32_t instance = peeled.items[i];
        graph->instances.items[instance].is_recursive = false;
        DPERF_EACH (other, backward[instance]) {
            if (--left[*other] == 0) {
                DPERF_PUSH(peeled, *other);
            }
        }
    }
    free(peeled.items);
    free(left);
}

/* Peels off the instances that call nothing, then those that call only those, and so on; and the same from the roots.
 * What is left lies on a cycle of calls, or between two. */
static void mark_recursion(dperf_graph *graph)
{
    const uint32_t count = (uint32_t)graph->instances.count;
    dperf_indexes *const callers = dperf_alloc(count, sizeof *callers);
    for (uint32_t i = 0; i < count; i++) {
        graph->instances.items[i].is_recursive = true;
        DPERF_EACH (call, graph->instances.items[i].callers) {
            DPERF_PUSH(callers[i], call->instance);
        }
    }
    dperf_indexes *const callees = dperf_reversed(callers, count);
    peel(graph, callees, callers);
    peel(graph, callers, callees);
    dperf_free_lists(callers, count);
    dperf_free_lists(callees, count);
}

void dperf_graph_build(dperf_graph *graph, const dperf_program *program)
{
    *graph = (dperf_graph){.program = program,
                           .controls = dperf_controls_new(program),
                           .unseen_effects = program->unseen_effects,
                           .unseen_call = DPERF_NO_SITE};
    describe_outside(graph);
    dperf_choose_shared_functions(graph);
    add_roots(graph);
    dperf_settle(graph);
    complete_pointers(graph);
    if (!dperf_graph_is_exhausted(graph)) {
        dperf_check_plans(graph);
        dperf_settle(graph);
        dperf_connect_messages(graph);
        dperf_connect_streams(graph);
        dperf_settle(graph);
    }
    if (dperf_graph_is_exhausted(graph)) {
        return;
    }
    dperf_connect_memory(graph);
    mark_recursion(graph);
    dperf_connect_decisions(graph);
    if (graph->unseen_effects & DPERF_UNSEEN_CLOCK) {
        dperf_add_sink(graph, graph->clock, DPERF_REASON_UNSEEN_CODE, graph->unseen_call);
    }
    if (graph->unseen_effects & DPERF_UNSEEN_RANDOM) {
        dperf_add_sink(graph, graph->random, DPERF_REASON_UNSEEN_CODE, graph->unseen_call);
    }
}

void dperf_graph_free(dperf_graph *graph)
{
    DPERF_EACH (instance, graph->instances) {
        free(instance->callers.items);
    }
    DPERF_EACH (node, graph->nodes) {
        free(node->targets.items);
    }
    DPERF_EACH (object, graph->objects) {
        free(object->reads.items);
        free(object->writes.items);
        free(object->copies.items);
    }
    void *const arrays[] = {graph->instances.items, graph->nodes.items,   graph->edges.items,
                            graph->sinks.items,     graph->uses.items,    graph->objects.items,
                            graph->locations.items, graph->effects.items, graph->library_calls.items,
                            graph->unsettled.items, graph->is_shared,     graph->copies};
    for (size_t i = 0; i < DPERF_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    dperf_map_free(&graph->known);
    dperf_map_free(&graph->targets);
    dperf_controls_free(&graph->controls);
}

#include "instrumenter/safety/solver/meetings.h"

#include <string.h>

enum {
    OPEN_MPI_FORTRAN_WORLD = 0,
    MPICH_WORLD = 0x44000000,
    SHORTEST_HANDLE = 4,
    MOST_BLOCKS_TO_NEXT = 64
};

static const uint64_t ANY_COLLECTIVE = UINT64_MAX;

uint32_t dperf_operand_for(const dperf_graph *graph, const dperf_library_call *call, const char *letters)
{
    const char *const arguments = graph->program->globals.items[call->global].model->arguments;
    for (; *letters; letters++) {
        const char *const found = strchr(arguments, *letters);
        const uint32_t operand = found ? call->first_operand + (uint32_t)(found - arguments) : 0;
        if (found && operand < dperf_value_at(graph, call->site)->operand_count) {
            return operand;
        }
    }
    return 0;
}

const dperf_summary_value *dperf_constant_for(const dperf_graph *graph, const dperf_library_call *call,
                                              const char *letters)
{
    const uint32_t operand = dperf_operand_for(graph, call, letters);
    return operand ? dperf_constant_at(graph, dperf_operand_site(graph, call->site, operand)) : NULL;
}

/* Open MPI's reductions are symbols in C and numbers in Fortran, so in a program that has both only the numbers count.
 */
uint64_t dperf_label_for(const dperf_graph *graph, const dperf_library_call *call, const char *letters)
{
    const dperf_summary_value *const label = dperf_constant_for(graph, call, letters);
    const bool is_known = label && label->number >= 0 && !(label->op == DPERF_OP_SYMBOL && graph->program->has_fortran);
    return is_known ? (uint64_t)label->number + 1 : 0;
}

bool dperf_may_wait_for_all(const dperf_graph *graph, const dperf_library_call *call)
{
    const char *const name = dperf_name_called(graph, call);
    return strstr(name, "MPI_Barrier") ||
           (strstr(name, "MPI_Allreduce") && dperf_value_at(graph, call->site)->operand_count == 7);
}

bool dperf_waits_for_all(const dperf_graph *graph, const dperf_library_call *call)
{
    const dperf_summary_value *const count = dperf_constant_for(graph, call, "n");
    return dperf_may_wait_for_all(graph, call) &&
           (!dperf_operand_for(graph, call, "n") || (count && count->number > 0));
}

static bool is_world(const dperf_graph *graph, const dperf_summary_value *constant)
{
    if (!constant || constant->op != DPERF_OP_SYMBOL) {
        return constant && (constant->number == MPICH_WORLD || constant->number == OPEN_MPI_FORTRAN_WORLD);
    }
    const char *const symbol = graph->program->globals.items[constant->number].symbol->name;
    return strcmp(symbol, "ompi_mpi_comm_world") == 0 || strcmp(symbol, "MPI_COMM_WORLD") == 0;
}

/* Whether a value is what a call would still find in memory. */
static bool is_just_loaded(const dperf_graph *graph, dperf_graph_site load, dperf_graph_site call)
{
    const uint32_t *const block_of = graph->instances.items[call.instance].control->block_of;
    bool is_fresh = dperf_value_at(graph, load)->op == DPERF_OP_LOAD && block_of[load.value] == block_of[call.value];
    for (; is_fresh && load.value < call.value; load.value++) {
        const uint8_t op = dperf_value_at(graph, load)->op;
        is_fresh = op != DPERF_OP_STORE && op != DPERF_OP_EXCHANGE && op != DPERF_OP_CALL;
    }
    return is_fresh;
}

dperf_communicator dperf_communicator_of(const dperf_graph *graph, const dperf_library_call *call)
{
    const char *const name = dperf_name_called(graph, call);
    const dperf_communicator unknown = {DPERF_COMMUNICATOR_UNKNOWN, 0};
    /* It is the last argument, but for a request or a status. */
    const uint32_t after = strstr(name, "MPI_I") || strstr(name, "_init") || strstr(name, "Sendrecv");
    const uint32_t count = dperf_value_at(graph, call->site)->operand_count;
    /* A call through a pointer may be another. */
    if (count < after + 2 || dperf_direct_callee(dperf_code_of(graph, call->site.instance),
                                                 dperf_value_at(graph, call->site)) != call->global) {
        return unknown;
    }
    dperf_graph_site given = dperf_operand_site(graph, call->site, count - after - 1);
    if (is_world(graph, dperf_constant_at(graph, given))) {
        return (dperf_communicator){DPERF_COMMUNICATOR_WORLD, 0};
    }
    /* Fortran gives the address of its handle. */
    const bool is_loaded = is_just_loaded(graph, given, call->site);
    const bool may_be_address = graph->program->has_fortran && dperf_value_at(graph, given)->type == DPERF_TYPE_POINTER;
    if (dperf_value_at(graph, given)->op == DPERF_OP_PARAMETER && !may_be_address) {
        return (dperf_communicator){DPERF_COMMUNICATOR_PARAMETER, dperf_graph_node_at(graph, given)};
    }
    given = is_loaded && !may_be_address ? dperf_operand_site(graph, given, 0) : given;
    const dperf_indexes *const targets = &graph->nodes.items[dperf_graph_node_at(graph, given)].targets;
    if (!(is_loaded || may_be_address) || targets->count != 1) {
        return unknown;
    }
    const dperf_graph_object *const object = &graph->objects.items[dperf_object_at(graph, targets->items[0])];
    const bool is_one = dperf_location_is_exact(&graph->locations.items[targets->items[0]]) && !object->is_heap;
    return is_one && !object->escaped ? (dperf_communicator){DPERF_COMMUNICATOR_VARIABLE, targets->items[0]} : unknown;
}

static bool may_point_at(const dperf_graph *graph, uint32_t pointer, int64_t size, uint32_t variable)
{
    DPERF_EACH (target, graph->nodes.items[pointer].targets) {
        if (dperf_locations_overlap(&graph->locations.items[*target], size, &graph->locations.items[variable],
                                    SHORTEST_HANDLE)) {
            return true;
        }
    }
    return false;
}

static const dperf_global *callee_at(const dperf_graph *graph, dperf_graph_site site)
{
    const uint32_t callee = dperf_direct_callee(dperf_code_of(graph, site.instance), dperf_value_at(graph, site));
    return callee == DPERF_NONE ? NULL : &graph->program->globals.items[callee];
}

bool dperf_may_replace_communicator(const dperf_graph *graph, dperf_graph_site site, uint32_t variable)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    if (value->op != DPERF_OP_CALL) {
        return may_point_at(graph, dperf_operand_node(graph, site, 0), value->number, variable);
    }
    const dperf_global *const callee = callee_at(graph, site);
    const bool is_mpi = callee && callee->model && strstr(callee->symbol->name, "MPI_");
    if (is_mpi && callee->model->family) {
        const dperf_library_call call = {site, (uint32_t)(callee - graph->program->globals.items), 1, DPERF_NONE};
        const uint32_t buffer = dperf_operand_for(graph, &call, "DB");
        return buffer && may_point_at(graph, dperf_operand_node(graph, site, buffer), DPERF_REST, variable);
    }
    if (is_mpi && (callee->model->kind == DPERF_MODEL_PURE || callee->model->kind == DPERF_MODEL_ABORT ||
                   strstr(callee->symbol->name, "MPI_Barrier"))) {
        return false;
    }
    bool may = false;
    for (uint32_t i = 1; i < value->operand_count; i++) {
        may |= may_point_at(graph, dperf_operand_node(graph, site, i), is_mpi ? SHORTEST_HANDLE : DPERF_REST, variable);
    }
    return may;
}

/* The bit of a collective call, 0 for a value that is none and changes no communicator, or ANY_COLLECTIVE. */
static uint64_t collective_at(const dperf_graph *graph, dperf_graph_site site, dperf_communicator communicator)
{
    const uint8_t op = dperf_value_at(graph, site)->op;
    if (op != DPERF_OP_CALL && op != DPERF_OP_STORE && op != DPERF_OP_EXCHANGE) {
        return op == DPERF_OP_RETURN || op == DPERF_OP_RESUME ? ANY_COLLECTIVE : 0;
    }
    if (communicator.kind == DPERF_COMMUNICATOR_VARIABLE &&
        dperf_may_replace_communicator(graph, site, communicator.index)) {
        return ANY_COLLECTIVE;
    }
    const dperf_global *const callee = op == DPERF_OP_CALL ? callee_at(graph, site) : NULL;
    const dperf_model *const model = callee && !dperf_has_code(callee) ? callee->model : NULL;
    if (op != DPERF_OP_CALL || (model && (model->kind == DPERF_MODEL_PURE || model->kind == DPERF_MODEL_CLOCK))) {
        return 0;
    }
    const bool is_barrier = model && strstr(callee->symbol->name, "MPI_Barrier");
    if (!is_barrier && !(model && model->family && dperf_family_is_collective(model->family))) {
        return ANY_COLLECTIVE;
    }
    const dperf_library_call call = {site, (uint32_t)(callee - graph->program->globals.items), 1, DPERF_NONE};
    const dperf_communicator own = dperf_communicator_of(graph, &call);
    const uint64_t label = dperf_label_for(graph, &call, "O");
    if (own.kind != communicator.kind || own.index != communicator.index || (!label && strchr(model->arguments, 'O'))) {
        return ANY_COLLECTIVE;
    }
    /* The labels of one family get bits of their own. */
    return UINT64_C(1) << (is_barrier ? 0 : 1 + (dperf_hash_string(model->family) % 63 + label) % 63);
}

uint64_t dperf_next_collectives(const dperf_graph *graph, const dperf_library_call *call)
{
    const dperf_control *const control = graph->instances.items[call->site.instance].control;
    const dperf_communicator communicator = dperf_communicator_of(graph, call);
    if (communicator.kind == DPERF_COMMUNICATOR_UNKNOWN || graph->program->catches_exceptions) {
        return ANY_COLLECTIVE;
    }
    dperf_indexes blocks = {0};
    DPERF_PUSH(blocks, control->block_of[call->site.value]);
    uint64_t all = 0;
    for (size_t i = 0; i < blocks.count && all != ANY_COLLECTIVE; i++) {
        const dperf_block_facts *const facts = &control->blocks[blocks.items[i]];
        dperf_graph_site site = {call->site.instance,
                                 i ? control->code->blocks.items[blocks.items[i]].first_value : call->site.value + 1};
        uint64_t found = i < MOST_BLOCKS_TO_NEXT ? 0 : ANY_COLLECTIVE;
        for (; !found && site.value < facts->end; site.value++) {
            found = collective_at(graph, site, communicator);
        }
        all |= found;
        DPERF_EACH (next, facts->next) {
            bool is_new = !found;
            for (size_t earlier = 1; earlier < blocks.count; earlier++) {
                is_new &= blocks.items[earlier] != *next;
            }
            if (is_new) {
                DPERF_PUSH(blocks, *next);
            }
        }
    }
    free(blocks.items);
    return all ? all : ANY_COLLECTIVE;
}

/* Carries staleness from each buffer that is sent to every buffer that may receive it. Calls match by their family,
 * by their order, and by type, tag, reduction and count wherever those are constants. */
#include "instrumenter/safety/solver/meetings.h"
#include "instrumenter/safety/solver/ordinals.h"

#include <string.h>

typedef enum {
    ANY_TYPE,
    INTEGERS,
    FLOATS
} type_kind;

typedef struct {
    type_kind kind;
    int64_t size; /* 0 where unknown */
} datatype;

/* What must agree for two calls to meet. 0 agrees with anything. */
typedef struct {
    uint64_t family;
    uint64_t type;
    uint64_t label; /* tag or reduction */
    uint64_t bytes;
    uint64_t next; /* as dperf_next_collectives gives it; two must share a bit */
} envelope;

typedef struct {
    envelope envelope;
    dperf_ordinal ordinal;
    bool sends;
    uint32_t all;      /* nodes: everything in the message */
    uint32_t unpacked; /* the same, without floats that were packed beside integers */
} channel;

typedef struct {
    dperf_graph *graph;
    DPERF_ARRAY(channel) channels;
    dperf_ordinal *ordinals;
    uint32_t addressed; /* node: points to all that was given to MPI_Get_address */
    uint32_t windows;   /* node: points to the memory of all of them */
    bool has_own_reductions;
    const dperf_library_call *unknown_call; /* one that may reach windows in ways that have no model */
} exchange;

/* Its numbers mean other types in Open MPI. Those left out are pairs, or rare. */
static datatype smpi_fortran_datatype(int64_t number)
{
    static const datatype known[] = {
        [1] = {ANY_TYPE, 1}, [2] = {ANY_TYPE, 1}, [4] = {INTEGERS, 4}, [7] = {INTEGERS, 4},
        [8] = {INTEGERS, 8}, [9] = {FLOATS, 4},   [10] = {FLOATS, 4},  [11] = {FLOATS, 8},
        [12] = {FLOATS, 8},  [13] = {FLOATS, 8},  [14] = {FLOATS, 16}, [18] = {INTEGERS, 4}};
    return known[(uint64_t)number < DPERF_COUNT(known) ? number : 0];
}

/* Open MPI's and SMPI's types are addresses of symbols. MPICH's are numbers, as are all in Fortran. */
static datatype datatype_of(const dperf_graph *graph, const dperf_summary_value *constant)
{
    static const struct {
        const char *name;
        uint32_t number;
        datatype type;
    } known[] = {{"double", 0x4c00080b, {FLOATS, 8}},
                 {"float", 0x4c00040a, {FLOATS, 4}},
                 {"int", 0x4c000405, {INTEGERS, 4}},
                 {"unsigned", 0x4c000406, {INTEGERS, 4}},
                 {"long", 0x4c000807, {INTEGERS, 8}},
                 {"unsigned_long", 0x4c000808, {INTEGERS, 8}},
                 {"long_long_int", 0x4c000809, {INTEGERS, 8}},
                 {"unsigned_long_long", 0x4c000819, {INTEGERS, 8}},
                 {"int32_t", 0x4c000439, {INTEGERS, 4}},
                 {"uint32_t", 0x4c00043d, {INTEGERS, 4}},
                 {"int64_t", 0x4c00083a, {INTEGERS, 8}},
                 {"uint64_t", 0x4c00083e, {INTEGERS, 8}},
                 {"double_complex", 0x4c001022, {FLOATS, 16}},
                 {"c_double_complex", 0x4c001041, {FLOATS, 16}},
                 {"unsigned_char", 0x4c000102, {ANY_TYPE, 1}},
                 {"byte", 0x4c00010d, {ANY_TYPE, 1}},
                 {"long_long", 0x4c000809, {INTEGERS, 8}},
                 {"char", 0x4c000101, {ANY_TYPE, 1}},
                 /* Fortran's: double precision, real*8, real, integer, integer*8, logical and double complex. */
                 {"", 17, {FLOATS, 8}},
                 {"", 15, {FLOATS, 8}},
                 {"", 13, {FLOATS, 4}},
                 {"", 7, {INTEGERS, 4}},
                 {"", 11, {INTEGERS, 8}},
                 {"", 6, {INTEGERS, 4}},
                 {"", 22, {FLOATS, 16}},
                 {"", 0x4c00081f, {FLOATS, 8}},
                 {"", 0x4c000829, {FLOATS, 8}},
                 {"", 0x4c00041c, {FLOATS, 4}},
                 {"", 0x4c00041b, {INTEGERS, 4}},
                 {"", 0x4c000831, {INTEGERS, 8}},
                 {"", 0x4c00041d, {INTEGERS, 4}},
                 {"", 0x4c001022, {FLOATS, 16}}};
    const bool is_symbol = constant && constant->op == DPERF_OP_SYMBOL;
    if (constant && !is_symbol && graph->program->is_for_smpi) {
        return smpi_fortran_datatype(constant->number);
    }
    const char *const name = is_symbol ? graph->program->globals.items[constant->number].symbol->name : "";
    const bool is_named = strncasecmp(name, "ompi_mpi_", 9) == 0 || strncasecmp(name, "smpi_mpi_", 9) == 0;
    for (size_t i = 0; constant && i < DPERF_COUNT(known); i++) {
        if (is_symbol ? is_named && strcasecmp(name + 9, known[i].name) == 0 : constant->number == known[i].number) {
            return known[i].type;
        }
    }
    return (datatype){ANY_TYPE, 0};
}

static channel channel_for(exchange *state, envelope key, dperf_ordinal ordinal, bool sends)
{
    const uint32_t fresh = (uint32_t)state->channels.count;
    const uint32_t index = dperf_intern(state->graph, 'm', dperf_hash_bytes(0, &key, sizeof key), sends,
                                        dperf_hash_bytes(0, &ordinal, sizeof ordinal), fresh);
    if (index == fresh) {
        const channel made = {key, ordinal, sends, dperf_new_node(state->graph, DPERF_NO_SITE),
                              dperf_new_node(state->graph, DPERF_NO_SITE)};
        dperf_graph_node *const nodes = state->graph->nodes.items;
        nodes[made.all].is_timeless = nodes[made.unpacked].is_timeless = key.family == dperf_hash_string("window");
        DPERF_PUSH(state->channels, made);
    }
    return state->channels.items[index];
}

static void connect_buffer(dperf_graph *graph, const dperf_library_call *call, uint32_t buffer, int64_t size,
                           const channel *way, bool packed)
{
    const dperf_graph_site site = call->site;
    const char *const name = graph->program->globals.items[call->global].symbol->name;
    const uint32_t content = dperf_new_node(graph, site);
    const uint32_t carried = packed ? way->all : way->unpacked;
    graph->nodes.items[content].holds_no_address = true;
    graph->nodes.items[content].is_timeless = strstr(name, "_init") || strstr(name, "MPI_Win_");
    graph->nodes.items[content].is_sent = way->sends;
    graph->nodes.items[content].lasts = !way->sends && strstr(name, "MPI_I");
    if (way->sends) {
        dperf_read_memory(graph, buffer, size, packed ? DPERF_DATA_ANY : DPERF_DATA_UNPACKED, content);
        dperf_add_edge(graph, content, carried);
    } else {
        dperf_add_edge(graph, carried, content);
        dperf_write_memory(graph, buffer, size, packed ? DPERF_DATA_PACKED_FLOAT : DPERF_DATA_ANY, content,
                           DPERF_NO_SITE);
    }
}

/* MPI_IN_PLACE is a small or negative number, never an object's address. */
static bool may_be_in_place(const dperf_graph *graph, dperf_graph_site site, uint32_t depth)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    bool may = value->op == DPERF_OP_CONSTANT || value->op == DPERF_OP_PARAMETER || depth == 0;
    for (uint32_t i = 0;
         !may && (value->op == DPERF_OP_PHI || value->op == DPERF_OP_SELECT) && i < value->operand_count; i++) {
        may = may_be_in_place(graph, dperf_operand_site(graph, site, i), depth - 1);
    }
    return may || graph->nodes.items[dperf_graph_node_at(graph, site)].targets.count == 0;
}

/* A call that gathers bytes gathers what its own rank puts in, so one for integers does not meet one for floats. */
static type_kind kind_gathered(const dperf_graph *graph, const dperf_library_call *call)
{
    const char *const family = graph->program->globals.items[call->global].model->family;
    const uint32_t sent =
        strstr(family, "gather") || strstr(family, "alltoall") ? dperf_operand_for(graph, call, "S") : 0;
    uint32_t classes = 0;
    const dperf_indexes *const targets =
        sent ? &graph->nodes.items[dperf_operand_node(graph, call->site, sent)].targets : NULL;
    for (size_t i = 0; targets && i < targets->count; i++) {
        DPERF_EACH (write, graph->objects.items[dperf_object_at(graph, targets->items[i])].writes) {
            classes |= write->data_class == DPERF_DATA_FLOAT     ? FLOATS
                       : write->data_class == DPERF_DATA_INTEGER ? INTEGERS
                                                                 : 0;
        }
    }
    return classes == FLOATS ? FLOATS : classes == INTEGERS ? INTEGERS : ANY_TYPE;
}

/* `letters` name the buffer, and `side` is true where the count, type and tag are those of the send. */
static void connect_side(exchange *state, const dperf_library_call *call, const char *letters, bool sends, bool side)
{
    dperf_graph *const graph = state->graph;
    const dperf_model *const model = graph->program->globals.items[call->global].model;
    const uint32_t operand = dperf_operand_for(graph, call, letters);
    if (!operand) {
        return;
    }
    const bool is_point = !dperf_family_is_collective(model->family);
    const bool same_both_ways = !strchr(model->arguments, 'T');
    const datatype type = datatype_of(graph, dperf_constant_for(graph, call, side || same_both_ways ? "t" : "T"));
    const dperf_summary_value *const count = dperf_constant_for(graph, call, side || same_both_ways ? "n" : "N");
    const char *const label = !is_point ? "O" : sends ? "g" : "G";
    const int64_t bytes = count && count->op == DPERF_OP_CONSTANT && count->number > 0 ? count->number * type.size : 0;
    const envelope key = {dperf_hash_string(model->family),
                          type.size == 1 && kind_gathered(graph, call) ? kind_gathered(graph, call) : type.kind,
                          dperf_label_for(graph, call, label), same_both_ways && !is_point ? (uint64_t)bytes : 0,
                          is_point ? UINT64_MAX : dperf_next_collectives(graph, call)};
    const channel way = channel_for(state, key, state->ordinals[call - graph->library_calls.items], sends);
    uint32_t buffer = dperf_operand_node(graph, call->site, operand);
    if (model->arguments[operand - call->first_operand] == 'A') {
        const uint32_t allocated = dperf_new_node(graph, call->site);
        dperf_read_memory(graph, buffer, sizeof(void *), DPERF_DATA_INTEGER, allocated);
        buffer = allocated;
    }
    if (strcmp(model->family, "window") == 0 && !dperf_operand_for(graph, call, "nN")) {
        dperf_add_use(graph, buffer, (dperf_use){DPERF_USE_PASS, .node = state->windows});
    }
    if (type.size == 0) {
        /* A derived type can reach anywhere in its buffer, and by displacements into other objects. */
        const uint32_t reach = dperf_new_node(graph, call->site);
        dperf_add_use(graph, buffer, (dperf_use){DPERF_USE_ANYWHERE, .node = reach});
        dperf_add_use(graph, state->addressed, (dperf_use){DPERF_USE_ANYWHERE, .node = reach});
        buffer = reach;
    }
    connect_buffer(graph, call, buffer, bytes ? bytes : DPERF_REST, &way, false);
    connect_buffer(graph, call, buffer, bytes ? bytes : DPERF_REST, &way, true);
    /* A reduction of pairs, such as MPI_MAXLOC, derives their integers from their floats. */
    if (sends && type.size == 0 && strchr(model->arguments, 'O')) {
        dperf_add_edge(graph, way.all, way.unpacked);
    }
    if (sends && state->unknown_call && strcmp(model->family, "window") == 0) {
        dperf_add_sink(graph, way.all, DPERF_REASON_UNSEEN_CODE, state->unknown_call->site);
    }
    if (sends &&
        ((graph->unseen_effects & DPERF_UNSEEN_MPI) ||
         (state->has_own_reductions && !dperf_constant_for(graph, call, label) && strchr(model->arguments, 'O')))) {
        dperf_add_sink(graph, way.all, DPERF_REASON_UNSEEN_CODE,
                       state->has_own_reductions ? call->site : graph->unseen_call);
    }
}

/* Any attribute but the size, unit, flavour and model, in Open MPI's or MPICH's numbers, may be the window's memory. */
static void connect_attribute(const exchange *state, const dperf_library_call *call)
{
    dperf_graph *const graph = state->graph;
    const uint32_t operand = dperf_operand_for(graph, call, "K");
    if (!operand) {
        return;
    }
    const dperf_summary_value *const key = dperf_constant_at(graph, dperf_operand_site(graph, call->site, operand - 1));
    const int64_t number = key && key->op == DPERF_OP_CONSTANT ? key->number : 0;
    const uint32_t address = dperf_new_node(graph, call->site);
    dperf_pass_value(graph, graph->unknown, address);
    if (!(number >= 8 && number <= 11) && !(number >= 0x66000003 && number <= 0x66000009)) {
        dperf_pass_value(graph, state->windows, address);
    }
    dperf_write_memory(graph, dperf_operand_node(graph, call->site, operand), sizeof(void *), DPERF_DATA_ANY, address,
                       call->site);
}

static bool agree(uint64_t a, uint64_t b)
{
    return a == b || a == 0 || b == 0;
}

void dperf_connect_messages(dperf_graph *graph)
{
    exchange state = {.graph = graph,
                      .ordinals = dperf_collective_ordinals(graph),
                      .addressed = dperf_new_node(graph, DPERF_NO_SITE),
                      .windows = dperf_new_node(graph, DPERF_NO_SITE)};
    DPERF_EACH (call, graph->library_calls) {
        const char *const name = graph->program->globals.items[call->global].symbol->name;
        state.has_own_reductions |= strstr(name, "MPI_Op_create") != NULL;
        /* Accumulated pairs derive their integers from the window's floats. */
        if (graph->program->globals.items[call->global].model->kind == DPERF_MODEL_MPI_UNKNOWN ||
            (strstr(name, "ccumulate") && datatype_of(graph, dperf_constant_for(graph, call, "t")).size == 0)) {
            state.unknown_call = call;
        }
        if (strstr(name, "MPI_Get_address") && dperf_value_at(graph, call->site)->operand_count > 1) {
            dperf_add_use(graph, dperf_operand_node(graph, call->site, 1),
                          (dperf_use){DPERF_USE_PASS, .node = state.addressed});
        }
    }
    DPERF_EACH (call, graph->library_calls) {
        const char *const family = graph->program->globals.items[call->global].model->family;
        if (!family) {
            continue;
        }
        connect_attribute(&state, call);
        connect_side(&state, call, "SBA", true, true);
        connect_side(&state, call, "DBA", false, false);
        const uint32_t sent = dperf_operand_for(graph, call, "S");
        if (sent && dperf_family_is_collective(family) &&
            may_be_in_place(graph, dperf_operand_site(graph, call->site, sent), 3)) {
            connect_side(&state, call, "D", true, false);
        }
    }
    DPERF_EACH (from, state.channels) {
        DPERF_EACH (to, state.channels) {
            const envelope *const a = &from->envelope;
            const envelope *const b = &to->envelope;
            if (from->sends && !to->sends && a->family == b->family && agree(a->type, b->type) &&
                agree(a->label, b->label) && agree(a->bytes, b->bytes) && (a->next & b->next) &&
                dperf_ordinals_may_meet(from->ordinal, to->ordinal)) {
                dperf_add_edge(graph, from->all, to->all);
                dperf_add_edge(graph, from->unpacked, to->unpacked);
            }
        }
    }
    free(state.channels.items);
    free(state.ordinals);
}

/* The nodes and edges that the code of one instance adds to the graph. */
#include "instrumenter/safety/solver/graph.h"

static void add_edges_from_operands(dperf_graph *graph, dperf_graph_site site)
{
    for (uint32_t i = 0; i < dperf_value_at(graph, site)->operand_count; i++) {
        dperf_add_edge(graph, dperf_operand_node(graph, site, i), dperf_graph_node_at(graph, site));
    }
}

static void pass_operands(dperf_graph *graph, dperf_graph_site site, uint32_t first, uint32_t to)
{
    for (uint32_t i = first; i < dperf_value_at(graph, site)->operand_count; i++) {
        dperf_pass_value(graph, dperf_operand_node(graph, site, i), to);
    }
}

static void describe_compute(dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const uint32_t node = dperf_graph_node_at(graph, site);
    add_edges_from_operands(graph, site);
    if (value->type == DPERF_TYPE_NUMBER || value->detail >= DPERF_OPERATOR_DISTANCE) {
        return;
    }
    /* Arithmetic on an address stays in its object. */
    const dperf_use use = {value->detail == DPERF_OPERATOR_COPY ? DPERF_USE_PASS : DPERF_USE_ANYWHERE, .node = node};
    for (uint32_t i = 0; i < value->operand_count; i++) {
        dperf_add_use(graph, dperf_operand_node(graph, site, i), use);
    }
}

static void describe_address(dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    dperf_use use = {value->op == DPERF_OP_FIELD ? DPERF_USE_FIELD : DPERF_USE_ARRAY,
                     .node = dperf_graph_node_at(graph, site), .number = value->number};
    if (value->op == DPERF_OP_INDEX) {
        const dperf_summary_value *const index = dperf_value_at(graph, dperf_operand_site(graph, site, 1));
        use.kind = index->op == DPERF_OP_CONSTANT && !value->detail ? DPERF_USE_ELEMENT : DPERF_USE_ANY_ELEMENT;
        use.number = index->number;
        use.size = index->op == DPERF_OP_CONSTANT && value->detail ? value->number * index->number : value->number;
    }
    add_edges_from_operands(graph, site);
    dperf_add_use(graph, dperf_operand_node(graph, site, 0), use);
}

static void describe_access(dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const uint32_t pointer = dperf_operand_node(graph, site, 0);
    const uint32_t node = dperf_graph_node_at(graph, site);
    dperf_add_sink(graph, pointer, DPERF_REASON_ADDRESS, site);
    if (value->op != DPERF_OP_STORE) {
        dperf_add_edge(graph, pointer, node);
        dperf_read_memory(graph, pointer, value->number, value->detail, node);
    }
    if (value->op != DPERF_OP_LOAD) {
        pass_operands(graph, site, 1, node);
        dperf_write_memory(graph, pointer, value->number, value->detail, node, site);
    }
}

static void describe_call(dperf_graph *graph, dperf_graph_site site)
{
    const uint32_t callee = dperf_direct_callee(dperf_code_of(graph, site.instance), dperf_value_at(graph, site));
    if (callee != DPERF_NONE) {
        dperf_call(graph, site, callee);
        return;
    }
    dperf_add_sink(graph, dperf_operand_node(graph, site, 0), DPERF_REASON_CALL_TARGET, site);
    dperf_add_use(graph, dperf_operand_node(graph, site, 0), (dperf_use){DPERF_USE_CALL, .site = site});
}

static void describe_value(dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const uint32_t node = dperf_graph_node_at(graph, site);
    switch (value->op) {
    case DPERF_OP_SYMBOL:
        dperf_point_at(graph, node, (dperf_location){.object = dperf_object_of_global(graph, (uint32_t)value->number)});
        break;
    case DPERF_OP_DIVIDE:
        dperf_add_sink(graph, dperf_operand_node(graph, site, 1), DPERF_REASON_DIVISOR, site);
        describe_compute(graph, site);
        break;
    case DPERF_OP_COMPUTE:
        describe_compute(graph, site);
        break;
    case DPERF_OP_CONDITION:
    case DPERF_OP_BRANCH:
        dperf_add_edge(graph, dperf_operand_node(graph, site, 0), node);
        break;
    case DPERF_OP_SELECT:
        dperf_add_edge(graph, dperf_operand_node(graph, site, 0), node);
        pass_operands(graph, site, 1, node);
        break;
    case DPERF_OP_PHI:
        pass_operands(graph, site, 0, node);
        break;
    case DPERF_OP_FIELD:
    case DPERF_OP_ARRAY:
    case DPERF_OP_INDEX:
        describe_address(graph, site);
        break;
    case DPERF_OP_LOCAL:
        if (value->operand_count) {
            dperf_add_sink(graph, dperf_operand_node(graph, site, 0), DPERF_REASON_SIZE, site);
        }
        dperf_point_at(graph, node, (dperf_location){.object = dperf_new_object(graph, site, false)});
        break;
    case DPERF_OP_LOAD:
    case DPERF_OP_STORE:
    case DPERF_OP_EXCHANGE:
        describe_access(graph, site);
        break;
    case DPERF_OP_CALL:
        describe_call(graph, site);
        break;
    case DPERF_OP_RETURN:
        pass_operands(graph, site, 0, node);
        dperf_pass_value(graph, node, graph->instances.items[site.instance].result);
        break;
    default:
        break;
    }
}

void dperf_describe_instance(dperf_graph *graph, uint32_t instance)
{
    const dperf_control *const control = graph->instances.items[instance].control;
    const dperf_code *const code = control->code;
    uint32_t blockless = 0;
    for (uint32_t i = 0; i < code->blocks.count; i++) {
        const dperf_basic_block *const block = &code->blocks.items[i];
        for (uint32_t value = block->first_value; control->blocks[i].live && value < control->blocks[i].end; value++) {
            describe_value(graph, (dperf_graph_site){instance, value});
        }
        blockless = block->first_value + block->value_count;
    }
    for (uint32_t value = blockless; value < code->values.count; value++) {
        describe_value(graph, (dperf_graph_site){instance, value});
    }
}

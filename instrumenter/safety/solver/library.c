/* Turns the model of a library function into edges at one of its calls. */
#include "instrumenter/safety/program/uses.h"
#include "instrumenter/safety/solver/graph.h"

#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    LINK_BYTES = 32, /* of a node of std::map; those of std::list have fewer */
    VA_LIST_BYTES = 24,
    ADDRESS_BYTES = 8,
    INTEGER_BYTES = 4
};

typedef struct {
    dperf_graph *graph;
    dperf_graph_site site;
    const char *name;
    const dperf_model *model;
    uint32_t first; /* operand of the first argument that the model describes */
    uint32_t count;
    uint32_t mix;
    uint32_t result;
} call;

static uint32_t argument(const call *at, uint32_t position)
{
    return position < at->count ? dperf_operand_node(at->graph, at->site, at->first + position) : at->graph->unknown;
}

static const dperf_summary_value *argument_value(const call *at, uint32_t position)
{
    return dperf_value_at(at->graph,
                          dperf_operand_site(at->graph, at->site, position < at->count ? at->first + position : 0));
}

static dperf_reason reason_for_arguments(const call *at)
{
    switch (at->model->kind) {
    case DPERF_MODEL_MPI:
        return DPERF_REASON_MPI_ARGUMENT;
    case DPERF_MODEL_EXIT:
        return DPERF_REASON_EXIT;
    case DPERF_MODEL_EFFECT:
    case DPERF_MODEL_OPEN:
    case DPERF_MODEL_REDIRECT:
    case DPERF_MODEL_OPEN_INPUT:
    case DPERF_MODEL_OPEN_OUTPUT:
    case DPERF_MODEL_SHELL:
    case DPERF_MODEL_RENAME:
    case DPERF_MODEL_STATUS:
    case DPERF_MODEL_THROW:
        return DPERF_REASON_SIDE_EFFECT;
    default:
        return DPERF_REASON_SIZE;
    }
}

static void must_be_fresh(const call *at, uint32_t position)
{
    const dperf_reason reason = reason_for_arguments(at);
    const bool is_address = reason == DPERF_REASON_SIZE && argument_value(at, position)->type == DPERF_TYPE_POINTER;
    dperf_add_sink(at->graph, argument(at, position), is_address ? DPERF_REASON_ADDRESS : reason, at->site);
}

/* Whether a pointer is one of several string literals, as in `puts(ok ? "pass" : "fail")`. */
static bool is_literal(const dperf_graph *graph, dperf_graph_site site, uint32_t depth)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    if (value->op == DPERF_OP_SYMBOL) {
        return graph->program->globals.items[value->number].symbol->flags & DPERF_SYMBOL_CONSTANT;
    }
    bool all = depth > 0 && (value->op == DPERF_OP_PHI || value->op == DPERF_OP_SELECT || value->op == DPERF_OP_ARRAY);
    for (uint32_t i = value->op == DPERF_OP_SELECT; all && i < value->operand_count; i++) {
        all = is_literal(graph, dperf_operand_site(graph, site, i), depth - 1);
    }
    return all;
}

static void read_input(const call *at, uint32_t position)
{
    if (is_literal(at->graph, dperf_operand_site(at->graph, at->site, at->first + position), 3)) {
        dperf_add_edge(at->graph, argument(at, position), at->mix);
        return;
    }
    must_be_fresh(at, position);
    dperf_read_memory(at->graph, argument(at, position), DPERF_REST, DPERF_DATA_ANY, at->mix);
}

static void write_output(const call *at, uint32_t position, int64_t size, uint32_t from)
{
    must_be_fresh(at, position);
    dperf_write_memory(at->graph, argument(at, position), size, DPERF_DATA_ANY, from, at->site);
}

/* A va_list points to the arguments, which may point to text. */
static void read_argument_list(const call *at, uint32_t position)
{
    uint32_t level = argument(at, position);
    for (uint32_t depth = 0; depth < 3; depth++) {
        const uint32_t next = dperf_new_node(at->graph, at->site);
        dperf_read_memory(at->graph, level, DPERF_REST, DPERF_DATA_ANY, next);
        dperf_add_edge(at->graph, next, at->mix);
        level = next;
    }
}

static void require_fresh_content(const call *at, uint32_t position, uint8_t data_class)
{
    const uint32_t content = dperf_new_node(at->graph, at->site);
    at->graph->nodes.items[content].holds_no_address = true;
    /* One that has memory of its own may keep the address there, as strtok does. */
    at->graph->nodes.items[content].is_timeless = at->model->kind == DPERF_MODEL_EFFECT && at->model->result == 'x';
    must_be_fresh(at, position);
    dperf_read_memory(at->graph, argument(at, position), DPERF_REST, data_class, content);
    dperf_add_sink(at->graph, content, reason_for_arguments(at), at->site);
}

static uint32_t new_memory(const call *at)
{
    const uint32_t address = dperf_new_node(at->graph, at->site);
    dperf_point_at(at->graph, address, (dperf_location){.object = dperf_new_object(at->graph, at->site, true)});
    return address;
}

static uint32_t somewhere_in_first_argument(const call *at)
{
    const uint32_t address = dperf_new_node(at->graph, at->site);
    dperf_add_use(at->graph, argument(at, 0), (dperf_use){DPERF_USE_ANY_ELEMENT, .node = address, .size = 1});
    dperf_add_edge(at->graph, at->mix, address);
    return address;
}

/* The buffer may be the one that is there, or a new one. */
static void write_through(const call *at, uint32_t position)
{
    const uint32_t buffer = dperf_new_node(at->graph, at->site);
    write_output(at, position, ADDRESS_BYTES, new_memory(at));
    dperf_read_memory(at->graph, argument(at, position), ADDRESS_BYTES, DPERF_DATA_INTEGER, buffer);
    dperf_add_sink(at->graph, buffer, DPERF_REASON_ADDRESS, at->site);
    dperf_write_memory(at->graph, buffer, DPERF_REST, DPERF_DATA_ANY, at->mix, at->site);
}

/* A file's kind and owner come first in the structure. Its size and times follow what was written, and when. */
static void write_file_status(const call *at, uint32_t position)
{
    must_be_fresh(at, position);
    const int64_t first = offsetof(struct stat, st_size);
    dperf_add_use(at->graph, argument(at, position),
                  (dperf_use){DPERF_USE_WRITE, .node = at->mix, .number = first,
                              .size = (int64_t)sizeof(struct stat) - first, .site = at->site});
}

/* A size, or in Fortran's interface its address. */
static void require_fresh_size(const call *at, uint32_t position, uint32_t pointer, int64_t offset)
{
    const uint32_t size = dperf_new_node(at->graph, at->site);
    must_be_fresh(at, position);
    dperf_add_use(at->graph, pointer,
                  (dperf_use){DPERF_USE_READ, DPERF_DATA_HANDLE, size, offset, .size = INTEGER_BYTES});
    dperf_add_sink(at->graph, size, DPERF_REASON_SIZE, at->site);
}

/* A plan holds the addresses of its arrays, and then something that stands for its sizes. */
static void use_plan(const call *at, uint32_t position, bool uses_its_arrays)
{
    require_fresh_size(at, position, argument(at, position), ADDRESS_BYTES);
    if (uses_its_arrays) {
        const uint32_t arrays = dperf_new_node(at->graph, at->site);
        dperf_read_memory(at->graph, argument(at, position), ADDRESS_BYTES, DPERF_DATA_INTEGER, arrays);
        dperf_read_memory(at->graph, arrays, DPERF_REST, DPERF_DATA_ANY, at->mix);
        dperf_write_memory(at->graph, arrays, DPERF_REST, DPERF_DATA_ANY, at->mix, at->site);
    }
}

static void describe_argument(const call *at, uint32_t position)
{
    const bool is_pointer = argument_value(at, position)->type == DPERF_TYPE_POINTER;
    char letter = dperf_model_letter(at->model, position);
    if (letter == 'W' || letter == 'U') {
        letter = letter == 'W' ? 'r' : 'w';
    }
    if (strchr("rwmpo", letter) && !is_pointer) {
        letter = 'v';
    }
    /* A mathematical function is given a large value by its address. */
    if (is_pointer && at->model->kind == DPERF_MODEL_PURE && strcmp(at->model->arguments, "v") == 0) {
        letter = 'r';
    }
    if (is_pointer && at->model->kind == DPERF_MODEL_KERNEL && strchr("dksv", letter)) {
        letter = letter == 'v' ? 'r' : 'd';
    }
    if (strchr("rmpo", letter)) {
        read_input(at, position);
    }
    if (strchr("wmo", letter)) {
        write_output(at, position, DPERF_REST, at->mix);
    } else if (strchr("486", letter)) {
        write_output(at, position, letter == '6' ? 16 : letter - '0', at->mix);
    } else if (letter == 'v') {
        dperf_add_edge(at->graph, argument(at, position), at->mix);
    } else if (letter == 'R' || letter == '.') {
        require_fresh_content(at, position, letter == 'R' ? DPERF_DATA_ANY : DPERF_DATA_HANDLE);
    } else if (letter == 'd') {
        require_fresh_size(at, position, argument(at, position), 0);
    } else if (letter == 'P' || letter == 'Q') {
        use_plan(at, position, letter == 'P');
    } else if (letter == 'i') {
        must_be_fresh(at, position);
        dperf_write_memory(at->graph, at->result, ADDRESS_BYTES, DPERF_DATA_INTEGER, argument(at, position), at->site);
    } else if (letter == 'A') {
        write_output(at, position, ADDRESS_BYTES, new_memory(at));
    } else if (letter == 'b') {
        write_through(at, position);
    } else if (letter == 'z') {
        write_file_status(at, position);
    } else if (letter == 'l') {
        read_argument_list(at, position);
    } else if (!at->model->family && (letter == 'n' || letter == 'e')) {
        write_output(at, position, ADDRESS_BYTES, letter == 'n' ? new_memory(at) : somewhere_in_first_argument(at));
    } else if (!strchr("-rp", letter)) {
        must_be_fresh(at, position);
    }
}

static void describe_result(const call *at)
{
    dperf_graph *const graph = at->graph;
    const bool is_pointer = dperf_value_at(graph, at->site)->type == DPERF_TYPE_POINTER;
    if (at->first > 1) {
        dperf_write_memory(graph, dperf_operand_node(graph, at->site, 1), DPERF_REST, DPERF_DATA_ANY, at->mix,
                           at->site);
    }
    switch (is_pointer || strchr("cx", at->model->result) ? at->model->result : 'v') {
    case 'v':
        dperf_add_edge(graph, at->mix, at->result);
        break;
    case '0':
    case '2':
        dperf_pass_value(graph, argument(at, (uint32_t)(at->model->result - '0')), at->result);
        break;
    case 'i':
        dperf_pass_value(graph, somewhere_in_first_argument(at), at->result);
        break;
    case 'j':
        dperf_add_use(graph, argument(at, 0), (dperf_use){DPERF_USE_ANY_ELEMENT, .node = at->result, .size = 1});
        break;
    case 'x':
        dperf_pass_value(graph, graph->unknown, at->result);
        break;
    case 'n':
        dperf_pass_value(graph, new_memory(at), at->result);
        break;
    default:
        break;
    }
}

static int64_t length_in(const call *at, uint32_t position)
{
    const dperf_summary_value *const length = argument_value(at, position);
    return length->op == DPERF_OP_CONSTANT && length->number >= 0 && length->number < DPERF_REST ? length->number
                                                                                                 : DPERF_REST;
}

/* Each node that is named, or is a neighbour of one, may come to point at any of them. */
static void describe_links(const call *at, int64_t size)
{
    dperf_graph *const graph = at->graph;
    const uint32_t nodes = dperf_new_node(graph, at->site);
    for (uint32_t i = 0; i < at->count; i++) {
        dperf_pass_value(graph, argument(at, i), nodes);
    }
    dperf_read_memory(graph, nodes, size, DPERF_DATA_INTEGER, nodes);
    dperf_add_sink(graph, nodes, DPERF_REASON_ADDRESS, at->site);
    if (at->model->result != 'i') {
        dperf_write_memory(graph, nodes, size, DPERF_DATA_INTEGER, nodes, at->site);
    }
    dperf_pass_value(graph, nodes, at->result);
}

static void describe_sort(const call *at)
{
    const uint32_t element = dperf_new_node(at->graph, at->site);
    const int64_t size = length_in(at, 2);
    dperf_add_use(at->graph, argument(at, 0),
                  (dperf_use){DPERF_USE_ANY_ELEMENT, .node = element, .size = size == DPERF_REST ? 1 : size});
    dperf_copy_memory(at->graph, element, element, size, at->site);
    dperf_add_use(at->graph, argument(at, 3), (dperf_use){DPERF_USE_CALL_BACK, .node = element, .site = at->site});
}

static void describe_va_start(const call *at)
{
    dperf_graph *const graph = at->graph;
    const uint32_t area = dperf_new_node(graph, at->site);
    dperf_point_at(graph, area, (dperf_location){.object = dperf_new_object(graph, at->site, false), .stride = 1});
    dperf_write_memory(graph, area, DPERF_REST, DPERF_DATA_ANY,
                       graph->instances.items[at->site.instance].extra_arguments, at->site);
    write_output(at, 0, VA_LIST_BYTES, area);
}

/* Staleness reaches the memory's fate as if it were written. */
static void describe_free(const call *at)
{
    const uint32_t fate = dperf_new_node(at->graph, at->site);
    dperf_add_sink(at->graph, fate, DPERF_REASON_SIDE_EFFECT, at->site);
    dperf_add_use(at->graph, argument(at, 0), (dperf_use){DPERF_USE_RELEASE, .node = fate, .site = at->site});
}

/* Which element wins is stale. Where the caller only reads it, the result can stand for a copy of it. */
static void describe_search(const call *at)
{
    if (dperf_is_only_loaded(dperf_code_of(at->graph, at->site.instance), at->site.value)) {
        dperf_pass_value(at->graph, new_memory(at), at->result);
        dperf_write_memory(at->graph, at->result, DPERF_REST, DPERF_DATA_ANY, at->mix, at->site);
    } else {
        dperf_pass_value(at->graph, somewhere_in_first_argument(at), at->result);
    }
}

/* The time of day as a seed is arbitrary in a full run too. Only one reading in a function counts so, since two would
 * tell a duration. */
static bool is_seed(const call *at)
{
    dperf_graph *const graph = at->graph;
    const uint32_t function = graph->instances.items[at->site.instance].global;
    return at->model->kind == DPERF_MODEL_CLOCK && strcmp(at->name, "time") == 0 &&
           argument_value(at, 0)->op == DPERF_OP_CONSTANT &&
           dperf_is_only_seed(graph->program, dperf_code_of(graph, at->site.instance), at->site.value) &&
           dperf_intern(graph, 't', function, 0, 0, at->site.value) == at->site.value;
}

static bool does_more_than_its_model(const call *at)
{
    const dperf_summary_value *const flags = argument_value(at, 3);
    const dperf_summary_value *const mode = argument_value(at, 1);
    if (at->model->kind == DPERF_MODEL_REDIRECT) {
        const char *const text =
            mode->op == DPERF_OP_SYMBOL ? at->graph->program->globals.items[mode->number].symbol->text : "";
        return (text[0] != 'w' && text[0] != 'a') || strchr(text, '+');
    }
    return at->model->kind == DPERF_MODEL_MAP && (flags->op != DPERF_OP_CONSTANT || (flags->number & MAP_FIXED));
}

/* The mix stands for the content of any file. What is stored in a shared mapping gets there, at any later time. */
static void describe_mapping(const call *at)
{
    const int64_t flags = argument_value(at, 3)->number;
    if ((flags & (MAP_ANONYMOUS | MAP_SHARED)) != MAP_ANONYMOUS) {
        dperf_write_memory(at->graph, at->result, DPERF_REST, DPERF_DATA_ANY, at->mix, at->site);
    }
    if (flags & MAP_SHARED) {
        const uint32_t stored = dperf_new_node(at->graph, at->site);
        at->graph->nodes.items[stored].is_timeless = true;
        dperf_read_memory(at->graph, at->result, DPERF_REST, DPERF_DATA_ANY, stored);
        dperf_add_edge(at->graph, stored, at->mix);
    }
}

static void describe_kind(const call *at)
{
    dperf_graph *const graph = at->graph;
    switch (at->model->kind) {
    case DPERF_MODEL_CLOCK:
        if (!is_seed(at)) {
            dperf_add_edge(graph, graph->clock, at->mix);
        }
        break;
    case DPERF_MODEL_SEARCH:
        describe_search(at);
        break;
    case DPERF_MODEL_RANDOM:
        dperf_add_edge(graph, dperf_runs(graph, at->site), at->mix);
        dperf_add_edge(graph, at->mix, graph->random);
        dperf_add_edge(graph, graph->random, at->mix);
        break;
    case DPERF_MODEL_ALLOCATE:
        if (strchr(at->model->arguments, 'r')) {
            dperf_write_memory(graph, at->result, DPERF_REST, DPERF_DATA_ANY, at->mix, at->site);
        }
        break;
    case DPERF_MODEL_MAP:
        describe_mapping(at);
        break;
    case DPERF_MODEL_REALLOCATE:
        dperf_copy_memory(graph, argument(at, 0), at->result, DPERF_REST, at->site);
        describe_free(at);
        break;
    case DPERF_MODEL_FREE:
        describe_free(at);
        break;
    case DPERF_MODEL_COPY:
        dperf_copy_memory(graph, argument(at, 1), argument(at, 0), at->count < 3 ? VA_LIST_BYTES : length_in(at, 2),
                          at->site);
        break;
    case DPERF_MODEL_FILL:
        write_output(at, 0, length_in(at, 2), at->mix);
        break;
    case DPERF_MODEL_CHOOSE: {
        const dperf_summary_value *const first = argument_value(at, 0);
        const int64_t size = first->op == DPERF_OP_ARRAY ? first->number : ADDRESS_BYTES;
        for (uint32_t i = 0; i < at->count; i++) {
            dperf_read_memory(graph, argument(at, i), size, DPERF_DATA_ANY, at->mix);
        }
        dperf_write_memory(graph, at->result, size, DPERF_DATA_ANY, at->mix, at->site);
        break;
    }
    case DPERF_MODEL_PLAN:
        dperf_add_use(
            graph, at->result,
            (dperf_use){DPERF_USE_WRITE, DPERF_DATA_INTEGER, at->mix, ADDRESS_BYTES, INTEGER_BYTES, .site = at->site});
        break;
    case DPERF_MODEL_SORT:
        describe_sort(at);
        break;
    case DPERF_MODEL_AT_EXIT:
        dperf_add_use(graph, argument(at, 0),
                      (dperf_use){DPERF_USE_CALL_BACK, .node = argument(at, 1), .site = at->site});
        break;
    case DPERF_MODEL_VA_START:
        describe_va_start(at);
        break;
    case DPERF_MODEL_THROW:
        dperf_expose(graph, argument(at, 0), at->site);
        break;
    default:
        break;
    }
}

static dperf_reason reason_to_run_always(dperf_model_kind kind)
{
    switch (kind) {
    case DPERF_MODEL_MPI:
        return DPERF_REASON_GUARDS_MPI;
    case DPERF_MODEL_EXIT:
    case DPERF_MODEL_THROW:
        return DPERF_REASON_EXIT;
    case DPERF_MODEL_EFFECT:
    case DPERF_MODEL_OPEN:
    case DPERF_MODEL_OPEN_INPUT:
    case DPERF_MODEL_OPEN_OUTPUT:
    case DPERF_MODEL_SHELL:
    case DPERF_MODEL_RENAME:
    case DPERF_MODEL_STATUS:
    case DPERF_MODEL_REDIRECT:
    case DPERF_MODEL_READ:
    case DPERF_MODEL_PLAN:
        return DPERF_REASON_SIDE_EFFECT;
    default:
        return DPERF_REASON_NONE;
    }
}

/* A plan from unseen code, as from FFTW's MPI interface, may do anything. */
void dperf_check_plans(dperf_graph *graph)
{
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        const dperf_library_call each = graph->library_calls.items[i];
        const dperf_model *const model = graph->program->globals.items[each.global].model;
        if (model->kind != DPERF_MODEL_KERNEL || !strchr("PQ", *model->arguments) ||
            dperf_value_at(graph, each.site)->operand_count < 2) {
            continue;
        }
        bool is_unseen = false;
        DPERF_EACH (target, graph->nodes.items[dperf_operand_node(graph, each.site, 1)].targets) {
            is_unseen |= dperf_object_at(graph, *target) == DPERF_OBJECT_OUTSIDE;
        }
        if (is_unseen) {
            dperf_call_unseen(graph, each.site, 0);
        }
    }
}

void dperf_describe_library_call(dperf_graph *graph, dperf_graph_site site, uint32_t global)
{
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const dperf_global *const callee = &graph->program->globals.items[global];
    const uint32_t first = value->detail && value->operand_count > 1 ? 2 : 1;
    const call at = {graph,
                     site,
                     callee->symbol->name,
                     callee->model,
                     first,
                     value->operand_count - first,
                     dperf_new_node(graph, site),
                     dperf_graph_node_at(graph, site)};
    graph->nodes.items[at.mix].holds_no_address = true;
    DPERF_PUSH(graph->library_calls, (dperf_library_call){site, global, first, at.mix});
    if (at.model->kind == DPERF_MODEL_MPI_UNKNOWN) {
        dperf_call_unseen(graph, site, strstr(callee->symbol->name, "MPI_File_") ? DPERF_UNSEEN_FILES : 0);
        return;
    }
    if (does_more_than_its_model(&at)) {
        dperf_call_unseen(graph, site, DPERF_UNSEEN_FILES);
        return;
    }
    if (at.model->kind == DPERF_MODEL_LINK) {
        describe_links(&at, strstr(callee->symbol->name, "_List_") ? LINK_BYTES / 2 : LINK_BYTES);
        return;
    }
    for (uint32_t i = 0; i < at.count; i++) {
        describe_argument(&at, i);
    }
    describe_result(&at);
    describe_kind(&at);
    if (reason_to_run_always(at.model->kind) != DPERF_REASON_NONE) {
        dperf_add_sink(graph, dperf_runs(graph, site), reason_to_run_always(at.model->kind), site);
    }
}

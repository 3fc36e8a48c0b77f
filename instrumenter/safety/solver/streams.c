/* Carries staleness through files and C++ streams: from what is written to what may be read back, on any rank. */
#include "instrumenter/safety/solver/ordinals.h"

#include <string.h>

typedef struct {
    uint32_t object;
    const char *name; /* NULL where it is not a literal */
    bool is_early;    /* opened before any rank can have written a file */
} opened_file;

typedef DPERF_ARRAY(opened_file) opened_files;

static uint32_t hidden_node(dperf_graph *graph, uint32_t object, bool is_status)
{
    uint32_t node = is_status ? graph->objects.items[object].status : graph->objects.items[object].text;
    if (node == DPERF_NONE) {
        node = dperf_new_node(graph, DPERF_NO_SITE);
        graph->nodes.items[node].is_timeless = true;
        *(is_status ? &graph->objects.items[object].status : &graph->objects.items[object].text) = node;
    }
    return node;
}

/* As against a stream in memory, or the terminal. */
static bool is_file(const dperf_graph *graph, uint32_t object)
{
    return object == DPERF_OBJECT_OUTSIDE || graph->objects.items[object].is_opened;
}

static void connect_object(dperf_graph *graph, const dperf_library_call *call, char letter, uint32_t object,
                           bool is_late)
{
    const dperf_model_kind kind = graph->program->globals.items[call->global].model->kind;
    if (object == DPERF_OBJECT_TERMINAL ||
        (is_late && kind == DPERF_MODEL_WRITE && is_file(graph, object) &&
         (object == DPERF_OBJECT_OUTSIDE || !graph->objects.items[object].escaped))) {
        return;
    }
    const uint32_t state = hidden_node(graph, object, letter == 'F');
    if (kind == DPERF_MODEL_WRITE) {
        dperf_add_edge(graph, call->mix, state);
        DPERF_PUSH(graph->effects, (dperf_effect){call->site, object, state});
    } else {
        dperf_add_edge(graph, state, call->mix);
    }
    if (kind == DPERF_MODEL_READ) {
        dperf_add_edge(graph, call->mix, hidden_node(graph, object, true));
    }
}

/* The objects that a call's stream may be. The caller frees them. */
static dperf_indexes streams_of(const dperf_graph *graph, const dperf_library_call *call)
{
    const dperf_model *const model = graph->program->globals.items[call->global].model;
    const char *const letter = model->family ? NULL : strpbrk(model->arguments, "fF");
    const uint32_t operand = letter ? call->first_operand + (uint32_t)(letter - model->arguments) : 0;
    dperf_indexes objects = {0};
    if (!letter || operand >= dperf_value_at(graph, call->site)->operand_count) {
        return objects;
    }
    const dperf_graph_site stream = dperf_operand_site(graph, call->site, operand);
    DPERF_EACH (target, graph->nodes.items[dperf_graph_node_at(graph, stream)].targets) {
        DPERF_PUSH(objects, dperf_object_at(graph, *target));
    }
    /* A descriptor can be any file, unless it is that of the terminal. */
    const dperf_summary_value *const descriptor = dperf_constant_at(graph, stream);
    if (objects.count == 0 && !(descriptor && descriptor->op == DPERF_OP_CONSTANT && descriptor->number <= 2)) {
        DPERF_PUSH(objects, DPERF_OBJECT_OUTSIDE);
    }
    return objects;
}

/* For each library call, whether it comes after every rank has read all the files that it ever will. */
static bool *find_late_calls(const dperf_graph *graph)
{
    const size_t count = graph->library_calls.count;
    bool *const uses_file = dperf_alloc(count, sizeof *uses_file);
    bool *const reads = dperf_alloc(count, sizeof *reads);
    for (size_t i = 0; i < count; i++) {
        const dperf_model *const model = graph->program->globals.items[graph->library_calls.items[i].global].model;
        const dperf_indexes objects = streams_of(graph, &graph->library_calls.items[i]);
        uses_file[i] = model->kind == DPERF_MODEL_SHELL || strchr(model->arguments, 'U');
        DPERF_EACH (object, objects) {
            uses_file[i] |= is_file(graph, *object);
        }
        reads[i] = uses_file[i] && model->kind != DPERF_MODEL_WRITE;
        free(objects.items);
    }
    dperf_ordinal *const ordinals = dperf_barrier_ordinals(graph, uses_file);
    uint32_t last_read = graph->unseen_effects & (DPERF_UNSEEN_MPI | DPERF_UNSEEN_FILES) ? DPERF_MANY : 0;
    for (size_t i = 0; i < count; i++) {
        /* A mapping shows what is written later too. */
        const dperf_model *const model = graph->program->globals.items[graph->library_calls.items[i].global].model;
        last_read = model->kind == DPERF_MODEL_MAP ? DPERF_MANY : last_read;
        last_read = reads[i] && ordinals[i].most > last_read ? ordinals[i].most : last_read;
    }
    for (size_t i = 0; i < count; i++) {
        uses_file[i] &= ordinals[i].least > last_read;
    }
    free(ordinals);
    free(reads);
    return uses_file;
}

static void connect_call(dperf_graph *graph, const dperf_library_call *call, bool is_late)
{
    const dperf_model *const model = graph->program->globals.items[call->global].model;
    if (strchr(model->arguments, 'W') || model->kind == DPERF_MODEL_MAP) {
        dperf_add_edge(graph, call->mix, hidden_node(graph, DPERF_OBJECT_OUTSIDE, false));
    }
    if (model->kind == DPERF_MODEL_SHELL) {
        dperf_add_edge(graph, graph->clock, hidden_node(graph, DPERF_OBJECT_OUTSIDE, false));
    }
    if (model->kind == DPERF_MODEL_SHELL || model->kind == DPERF_MODEL_MAP || strchr(model->arguments, 'U')) {
        hidden_node(graph, DPERF_OBJECT_OUTSIDE, true);
        dperf_add_edge(graph, hidden_node(graph, DPERF_OBJECT_OUTSIDE, false), call->mix);
    }
    const dperf_indexes objects = streams_of(graph, call);
    DPERF_EACH (object, objects) {
        connect_object(graph, call, *strpbrk(model->arguments, "fF"), *object, is_late);
    }
    free(objects.items);
}

static bool block_may_share_file(dperf_graph *graph, const dperf_control *control, uint32_t block, uint32_t end)
{
    const dperf_code *const code = control->code;
    for (uint32_t i = code->blocks.items[block].first_value; i < end; i++) {
        if (code->values.items[i].op == DPERF_OP_CALL &&
            dperf_call_may_share_file(&graph->controls, code, &code->values.items[i])) {
            return true;
        }
    }
    return false;
}

static bool is_early(dperf_graph *graph, dperf_graph_site site)
{
    const dperf_instance *const instance = &graph->instances.items[site.instance];
    const dperf_control *const control = instance->control;
    const uint32_t count = (uint32_t)control->code->blocks.count;
    bool *const late = dperf_alloc(count, sizeof *late);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < count; i++) {
            const bool passes_on = late[i] || block_may_share_file(graph, control, i, control->blocks[i].end);
            DPERF_EACH (next, control->blocks[i].next) {
                changed |= passes_on && !late[*next];
                late[*next] |= passes_on;
            }
        }
    }
    const uint32_t block = control->block_of[site.value];
    bool early = !late[block] && !block_may_share_file(graph, control, block, site.value) &&
                 (!instance->is_root || instance->global == graph->program->main);
    free(late);
    DPERF_EACH (caller, instance->callers) {
        early = early && caller->instance < site.instance && is_early(graph, *caller);
    }
    return early;
}

static void note_opened(dperf_graph *graph, const dperf_library_call *call, opened_files *files)
{
    const dperf_model_kind kind = graph->program->globals.items[call->global].model->kind;
    if (kind != DPERF_MODEL_OPEN && kind != DPERF_MODEL_REDIRECT && kind != DPERF_MODEL_OPEN_INPUT &&
        kind != DPERF_MODEL_OPEN_OUTPUT) {
        return;
    }
    const bool gives_stream = kind == DPERF_MODEL_OPEN || kind == DPERF_MODEL_REDIRECT;
    const uint32_t name_operand = gives_stream ? 1 : 2;
    const bool has_name = name_operand < dperf_value_at(graph, call->site)->operand_count;
    const dperf_summary_value *const literal =
        has_name ? dperf_constant_at(graph, dperf_operand_site(graph, call->site, name_operand)) : NULL;
    const char *const text = literal && literal->op == DPERF_OP_SYMBOL &&
                                     strcmp(graph->program->globals.items[call->global].symbol->name, "popen") != 0
                                 ? graph->program->globals.items[literal->number].symbol->text
                                 : "";
    const char *const slash = strrchr(text, '/');
    const uint32_t stream =
        gives_stream || !has_name ? dperf_graph_node_at(graph, call->site) : dperf_operand_node(graph, call->site, 1);
    const bool early = is_early(graph, call->site);
    /* A stale name, as with the time in it, makes another file; whether one can be read depends on the name. */
    if (!dperf_call_may_share_file(&graph->controls, dperf_code_of(graph, call->site.instance),
                                   dperf_value_at(graph, call->site))) {
        dperf_add_sink(graph, call->mix, DPERF_REASON_SIDE_EFFECT, call->site);
    }
    const dperf_indexes targets = graph->nodes.items[stream].targets;
    DPERF_EACH (target, targets) {
        dperf_add_edge(graph, call->mix, hidden_node(graph, dperf_object_at(graph, *target), false));
        graph->objects.items[dperf_object_at(graph, *target)].is_opened = true;
        DPERF_PUSH(*files, (opened_file){dperf_object_at(graph, *target),
                                         slash   ? slash + 1
                                         : *text ? text
                                                 : NULL,
                                         early});
    }
}

void dperf_connect_streams(dperf_graph *graph)
{
    opened_files files = {0};
    DPERF_PUSH(files, (opened_file){DPERF_OBJECT_OUTSIDE, NULL, false});
    bool renames = false;
    DPERF_EACH (call, graph->library_calls) {
        const dperf_model_kind kind = graph->program->globals.items[call->global].model->kind;
        renames |= kind == DPERF_MODEL_RENAME;
        if (kind == DPERF_MODEL_STATUS && !is_early(graph, call->site)) {
            dperf_add_edge(graph, graph->clock, call->mix);
        }
        note_opened(graph, call, &files);
    }
    bool *const is_late = find_late_calls(graph);
    for (size_t i = 0; i < graph->library_calls.count; i++) {
        connect_call(graph, &graph->library_calls.items[i], is_late[i]);
    }
    free(is_late);
    /* Only a file that is read has a status. Unseen code may read any. */
    DPERF_EACH (read, files) {
        const uint32_t seen = graph->objects.items[read->object].status == DPERF_NONE
                                  ? DPERF_NONE
                                  : hidden_node(graph, read->object, false);
        DPERF_EACH (written, files) {
            const bool may_be_same = renames || !read->name || !written->name || strcmp(read->name, written->name) == 0;
            if (seen != DPERF_NONE && !read->is_early && may_be_same) {
                dperf_add_edge(graph, hidden_node(graph, written->object, false), seen);
                /* What is printed is not followed, so a file that stands in for the terminal may hold anything. */
                if (written->object == DPERF_OBJECT_TERMINAL && read->name && written->name) {
                    dperf_add_edge(graph, graph->clock, seen);
                }
            }
        }
        if (graph->unseen_effects & DPERF_UNSEEN_FILES) {
            dperf_add_sink(graph, hidden_node(graph, read->object, false), DPERF_REASON_UNSEEN_CODE,
                           graph->unseen_call);
        }
    }
    DPERF_EACH (object, graph->objects) {
        if (object->escaped && object->text != DPERF_NONE && object != graph->objects.items + DPERF_OBJECT_OUTSIDE) {
            dperf_add_edge(graph, object->text, graph->outside);
        }
    }
    free(files.items);
}

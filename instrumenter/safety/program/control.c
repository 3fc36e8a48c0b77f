/* The shape of a function: live paths, joins and loops. */
#include "instrumenter/safety/program/control.h"

#include "instrumenter/safety/program/dominators.h"

#include <string.h>

typedef enum {
    GOES_ON,
    MAY_STOP, /* may end the program well, or go on */
    STOPS,    /* never returns, and may end the program well */
    FAILS
} outcome;

uint32_t dperf_direct_callee(const dperf_code *code, const dperf_summary_value *call)
{
    const dperf_summary_value *const callee = &code->values.items[dperf_summary_operand(code, call, 0)];
    return callee->op == DPERF_OP_SYMBOL ? (uint32_t)callee->number : DPERF_NONE;
}

static const dperf_summary_value *argument(const dperf_code *code, const dperf_summary_value *call, uint32_t position)
{
    return &code->values
                .items[dperf_summary_operand(code, call, position + 1 < call->operand_count ? position + 1 : 0)];
}

static outcome outcome_of_model(const dperf_model *model, const dperf_summary_value *status, bool is_caught)
{
    switch (model->kind) {
    case DPERF_MODEL_ABORT:
        return FAILS;
    case DPERF_MODEL_THROW:
        return is_caught ? STOPS : FAILS;
    case DPERF_MODEL_EXIT:
        return status->op == DPERF_OP_CONSTANT && (status->number & 0xff) != 0 ? FAILS : STOPS;
    default:
        return GOES_ON;
    }
}

static bool may_be_caught(const dperf_controls *controls, const dperf_control *control)
{
    return controls->program->globals.items[control - controls->of_global].may_be_caught;
}

static outcome outcome_of_call(dperf_controls *controls, const dperf_control *caller, const dperf_summary_value *call)
{
    const dperf_code *const code = caller->code;
    const uint32_t callee = dperf_direct_callee(code, call);
    const dperf_global *const global = callee == DPERF_NONE ? NULL : &controls->program->globals.items[callee];
    if (global && global->model) {
        return outcome_of_model(global->model, argument(code, call, 0), may_be_caught(controls, caller));
    }
    const dperf_control *const control = global && dperf_has_code(global) ? dperf_control_of(controls, callee) : NULL;
    if (!control || control->in_progress) {
        return MAY_STOP;
    }
    if (control->returns) {
        return control->may_succeed ? MAY_STOP : GOES_ON;
    }
    return control->may_succeed ? STOPS : FAILS;
}

bool dperf_call_may_share_file(dperf_controls *controls, const dperf_code *code, const dperf_summary_value *call)
{
    const uint32_t callee = dperf_direct_callee(code, call);
    const dperf_global *const global = callee == DPERF_NONE ? NULL : &controls->program->globals.items[callee];
    if (!global || !global->model) {
        const dperf_control *const control =
            global && dperf_has_code(global) ? dperf_control_of(controls, callee) : NULL;
        return !control || control->in_progress || control->may_share_file;
    }
    if (global->model->kind == DPERF_MODEL_OPEN) {
        const dperf_summary_value *const mode = argument(code, call, 1);
        const char *const text =
            mode->op == DPERF_OP_SYMBOL ? controls->program->globals.items[mode->number].symbol->text : "";
        return text[0] != 'r' || strchr(text, '+');
    }
    return strchr(global->model->arguments, 'W') || global->model->kind == DPERF_MODEL_REDIRECT ||
           strncmp(global->symbol->name, "mkstemp", 7) == 0 || global->model->kind == DPERF_MODEL_OPEN_OUTPUT ||
           global->model->kind == DPERF_MODEL_SHELL || global->model->kind == DPERF_MODEL_RENAME ||
           global->model->kind == DPERF_MODEL_MPI || global->model->kind == DPERF_MODEL_MPI_UNKNOWN ||
           strncmp(global->symbol->name, "open", 4) == 0 || strncmp(global->symbol->name, "creat", 5) == 0;
}

typedef struct {
    dperf_indexes *edges; /* all that can be taken, also into failure and into handlers */
    bool *ends_well;      /* the block may return, or end the program with success */
} paths;

static void scan_block(dperf_controls *controls, dperf_control *control, uint32_t index, paths *found)
{
    const dperf_code *const code = control->code;
    const dperf_basic_block *const block = &code->blocks.items[index];
    dperf_block_facts *const facts = &control->blocks[index];
    *facts = (dperf_block_facts){
        .end = block->first_value, .join = DPERF_NONE, .loop = DPERF_NONE, .outer_loop = DPERF_NONE};
    outcome last = GOES_ON;
    bool may_stop = false;
    while (facts->end < block->first_value + block->value_count && last < STOPS) {
        control->block_of[facts->end] = index;
        const dperf_summary_value *const value = &code->values.items[facts->end++];
        last = value->op == DPERF_OP_CALL ? outcome_of_call(controls, control, value) : GOES_ON;
        may_stop |= last == MAY_STOP || last == STOPS;
        found->ends_well[index] |= value->op == DPERF_OP_RETURN || value->op == DPERF_OP_RESUME;
    }
    facts->fails = last == FAILS;
    found->ends_well[index] |= may_stop && !facts->fails;
    for (uint32_t i = 0; i < block->successor_count && last < STOPS; i++) {
        DPERF_PUSH(found->edges[index], code->pool.items[block->first_successor + i]);
    }
    if (block->handler != DPERF_NONE && may_be_caught(controls, control) && !facts->fails) {
        DPERF_PUSH(found->edges[index], block->handler);
    }
}

/* Extends `marked` along the edges. */
static void spread(const dperf_indexes *edges, uint32_t count, bool *marked)
{
    dperf_indexes pending = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (marked[i]) {
            DPERF_PUSH(pending, i);
        }
    }
    while (pending.count) {
        const uint32_t from = pending.items[--pending.count];
        DPERF_EACH (to, edges[from]) {
            if (!marked[*to]) {
                marked[*to] = true;
                DPERF_PUSH(pending, *to);
            }
        }
    }
    free(pending.items);
}

static void note_outcomes(dperf_controls *controls, dperf_control *control, uint32_t block)
{
    const dperf_code *const code = control->code;
    for (uint32_t i = code->blocks.items[block].first_value; i < control->blocks[block].end; i++) {
        const dperf_summary_value *const value = &code->values.items[i];
        control->returns |= value->op == DPERF_OP_RETURN;
        /* A call of itself can do nothing that the rest of it does not. */
        if (value->op == DPERF_OP_CALL && dperf_direct_callee(code, value) != control - controls->of_global) {
            control->may_succeed |= outcome_of_call(controls, control, value) != GOES_ON;
            control->may_share_file |= dperf_call_may_share_file(controls, code, value);
        }
    }
}

/* Marks the live blocks, and leaves in `found` only the edges between them. */
static void find_live_blocks(dperf_controls *controls, dperf_control *control, paths *found)
{
    const uint32_t count = (uint32_t)control->code->blocks.count;
    bool *const reached = dperf_alloc(count, sizeof *reached);
    reached[0] = true;
    spread(found->edges, count, reached);
    dperf_indexes *const backward = dperf_reversed(found->edges, count);
    spread(backward, count, found->ends_well);
    dperf_free_lists(backward, count);

    for (uint32_t i = 0; i < count; i++) {
        dperf_block_facts *const facts = &control->blocks[i];
        facts->live = reached[i] && found->ends_well[i];
        size_t kept = 0;
        for (size_t k = 0; facts->live && k < found->edges[i].count; k++) {
            const uint32_t to = found->edges[i].items[k];
            if (!found->ends_well[to]) {
                /* A block that does nothing before it ends is the compiler's way to say "cannot happen". */
                const bool is_real = control->blocks[to].fails || found->edges[to].count > 0 ||
                                     control->code->blocks.items[to].successor_count > 0;
                facts->steers =
                    is_real && to != control->code->blocks.items[i].handler ? DPERF_REASON_EXIT : facts->steers;
                continue;
            }
            found->edges[i].items[kept++] = to;
            if (to != control->code->blocks.items[i].handler) {
                DPERF_PUSH(facts->next, to);
            }
        }
        found->edges[i].count = kept;
        if (facts->live) {
            note_outcomes(controls, control, i);
        }
    }
    free(reached);
}

static void find_joins(dperf_control *control)
{
    const uint32_t count = (uint32_t)control->code->blocks.count;
    dperf_indexes *const backward = dperf_alloc(count + 1, sizeof *backward);
    for (uint32_t i = 0; i < count; i++) {
        if (control->blocks[i].live && control->blocks[i].next.count == 0) {
            DPERF_PUSH(backward[count], i);
        }
        DPERF_EACH (to, control->blocks[i].next) {
            DPERF_PUSH(backward[*to], i);
        }
    }
    uint32_t *const join = dperf_dominators(backward, count + 1, count);
    for (uint32_t i = 0; i < count; i++) {
        control->blocks[i].join = join[i] == count ? DPERF_NONE : join[i];
    }
    free(join);
    dperf_free_lists(backward, count + 1);
}

static bool dominates(const uint32_t *dominator, uint32_t above, uint32_t block)
{
    while (block != above && block != 0 && block != DPERF_NONE) {
        block = dominator[block];
    }
    return block == above;
}

/* The blocks of the natural loop at `header`; none if it heads no loop. `seen` holds the last header of each block. */
static dperf_indexes loop_at(const dperf_indexes *backward, const uint32_t *dominator, uint32_t header, uint32_t *seen)
{
    dperf_indexes members = {0};
    DPERF_EACH (from, backward[header]) {
        if (backward[header].count > 1 && seen[*from] != header && dominates(dominator, header, *from)) {
            seen[*from] = header;
            DPERF_PUSH(members, *from);
        }
    }
    for (size_t i = 0; i < members.count; i++) {
        const uint32_t member = members.items[i];
        DPERF_EACH (from, backward[member]) {
            if (member != header && seen[*from] != header) {
                seen[*from] = header;
                DPERF_PUSH(members, *from);
            }
        }
    }
    return members;
}

static void find_loops(dperf_control *control, const dperf_indexes *edges)
{
    const uint32_t count = (uint32_t)control->code->blocks.count;
    uint32_t *const dominator = dperf_dominators(edges, count, 0);
    dperf_indexes *const backward = dperf_reversed(edges, count);
    uint32_t *const seen = memset(dperf_alloc(count, sizeof *seen), 0xff, count * sizeof *seen);
    size_t *const size = dperf_alloc(count, sizeof *size);
    for (uint32_t header = 0; header < count; header++) {
        const dperf_indexes members = loop_at(backward, dominator, header, seen);
        size[header] = members.count;
        /* Of the loops that hold a block, the smallest is the innermost. */
        DPERF_EACH (member, members) {
            dperf_block_facts *const facts = &control->blocks[*member];
            if (facts->loop == DPERF_NONE || members.count < size[facts->loop]) {
                facts->loop = header;
            }
            if (*member != header && (facts->outer_loop == DPERF_NONE || members.count < size[facts->outer_loop])) {
                facts->outer_loop = header;
            }
        }
        free(members.items);
    }
    free(size);
    free(seen);
    dperf_free_lists(backward, count);
    free(dominator);
}

bool dperf_is_in_loop(const dperf_control *control, uint32_t block, uint32_t header)
{
    uint32_t loop = block == DPERF_NONE ? DPERF_NONE : control->blocks[block].loop;
    while (loop != header && loop != DPERF_NONE) {
        loop = control->blocks[loop].outer_loop;
    }
    return loop == header;
}

const dperf_control *dperf_control_of(dperf_controls *controls, uint32_t global)
{
    dperf_control *const control = &controls->of_global[global];
    if (control->code) {
        return control;
    }
    const dperf_code *const code = &controls->program->globals.items[global].symbol->code;
    const uint32_t count = (uint32_t)code->blocks.count;
    *control =
        (dperf_control){.code = code, .blocks = dperf_alloc(count, sizeof *control->blocks), .in_progress = true};
    control->block_of =
        memset(dperf_alloc(code->values.count, sizeof(uint32_t)), 0xff, code->values.count * sizeof(uint32_t));
    paths found = {dperf_alloc(count, sizeof *found.edges), dperf_alloc(count, sizeof *found.ends_well)};
    for (uint32_t i = 0; i < count; i++) {
        scan_block(controls, control, i, &found);
    }
    find_live_blocks(controls, control, &found);
    find_joins(control);
    find_loops(control, found.edges);
    dperf_weigh_branches(controls, control);
    dperf_free_lists(found.edges, count);
    free(found.ends_well);
    control->in_progress = false;
    return control;
}

dperf_controls dperf_controls_new(const dperf_program *program)
{
    return (dperf_controls){program, dperf_alloc(program->globals.count, sizeof(dperf_control))};
}

void dperf_controls_free(dperf_controls *controls)
{
    for (size_t i = 0; i < controls->program->globals.count; i++) {
        const dperf_control *const control = &controls->of_global[i];
        for (size_t k = 0; control->code && k < control->code->blocks.count; k++) {
            free(control->blocks[k].next.items);
            free(control->blocks[k].controllers.items);
            free(control->blocks[k].deciders.items);
        }
        free(control->blocks);
        free(control->block_of);
    }
    free(controls->of_global);
}

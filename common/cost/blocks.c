#include "common/cost/blocks.h"

#include "common/base/paths.h"
#include "common/cost/walker.h"

#include <string.h>

enum {
    STACK_BYTES = 256 << 10, /* of the program's, that a walk may use */
    MOST_STEPS = 20000000
};

static const double live_effort = 0.1;

/* One copy of a loop: inlining may have made several. */
typedef struct {
    dperf_flow_function *function;
    uint32_t start; /* its DPERF_DO_BLOCK_START */
    uint32_t next;  /* copy of the same loop */
    bool has_slice;
    dperf_index_list slice; /* the earlier instructions whose values it needs, in order */
} entry;

struct dperf_pricer {
    dperf_model_code code;
    dperf_answers answers;
    dperf_walker walker;
    dperf_cache_state before; /* the last call */
    DPERF_ARRAY(entry) entries;
    dperf_map by_id;
};

dperf_pricer *dperf_pricer_open(const char *path, const dperf_costs *costs,
                                void (*meet)(void *context, uint64_t loop_id), void *context, dperf_error *error)
{
    dperf_pricer *const pricer = dperf_alloc(1, sizeof *pricer);
    if (!dperf_model_code_load(&pricer->code, path, error)) {
        dperf_model_code_free(&pricer->code);
        free(pricer);
        return NULL;
    }
    dperf_study *const study = dperf_study_new(&pricer->code, costs, &pricer->answers);
    study->effort = live_effort;
    study->meet_block = meet;
    study->context = context;
    dperf_walker_start(&pricer->walker, study, 0, NULL);
    for (dperf_flow_function *function = study->functions; function < study->functions + pricer->code.globals.count;
         function++) {
        for (uint32_t i = 0; function->facts && i < function->global->instruction_count; i++) {
            if (function->instructions[i].action == DPERF_DO_BLOCK_START) {
                const uint64_t id = (uint64_t)function->instructions[i].number;
                const uint32_t *const last = dperf_map_find(&pricer->by_id, id);
                DPERF_PUSH(pricer->entries, (entry){function, i, .next = last ? *last : DPERF_NO_INDEX});
                dperf_map_put(&pricer->by_id, id, (uint32_t)pricer->entries.count - 1);
            }
        }
    }
    return pricer;
}

/* The instruction whose value an input is, without the cast to long; or a constant. */
static uint32_t source_of(const dperf_walker *walker, const entry *copy, uint32_t input)
{
    const dperf_instruction *const instructions = copy->function->instructions;
    const uint32_t operand = dperf_operands(walker, &instructions[copy->start])[input];
    return !(operand & DPERF_CONSTANT_BIT) && instructions[operand].action == DPERF_DO_RESIZE
               ? dperf_operands(walker, &instructions[operand])[0]
               : operand;
}

/* The copy that inlining has given the most constants, if they are all right. */
static entry *choose_copy(dperf_pricer *pricer, uint64_t id, const long *inputs)
{
    const uint32_t *const first = dperf_map_find(&pricer->by_id, id);
    entry *best = NULL;
    int most = -1;
    for (uint32_t index = first ? *first : DPERF_NO_INDEX; index != DPERF_NO_INDEX;
         index = pricer->entries.items[index].next) {
        entry *const copy = &pricer->entries.items[index];
        int constants = 0;
        for (uint32_t i = 0; constants >= 0 && i < copy->function->instructions[copy->start].operand_count; i++) {
            const uint32_t source = source_of(&pricer->walker, copy, i);
            const dperf_value *const fixed =
                source & DPERF_CONSTANT_BIT ? dperf_operand_value(&pricer->walker, NULL, source) : NULL;
            if (fixed && fixed->is_known && !fixed->object) {
                constants = fixed->integer == inputs[i] ? constants + 1 : -1;
            }
        }
        best = constants > most ? copy : best;
        most = constants > most ? constants : most;
    }
    return best;
}

static void need_operands(const dperf_walker *walker, const dperf_instruction *user, bool *is_needed)
{
    for (uint32_t i = 0; i < user->operand_count; i += user->action == DPERF_DO_PHI ? 2 : 1) {
        const uint32_t operand = dperf_operands(walker, user)[i];
        if (!(operand & DPERF_CONSTANT_BIT)) {
            is_needed[operand] = true;
        }
    }
}

static void find_slice(const dperf_walker *walker, entry *copy)
{
    const dperf_flow_function *const function = copy->function;
    const dperf_instruction *const instructions = function->instructions;
    bool *const is_needed = dperf_alloc(function->global->instruction_count, sizeof *is_needed);
    bool *const is_reached = dperf_alloc(function->global->block_count, sizeof *is_reached);
    is_reached[function->block_of[copy->start]] = true;
    for (uint32_t at = copy->start; at < function->global->instruction_count; at++) {
        const uint32_t block = function->block_of[at];
        if (is_reached[block]) {
            need_operands(walker, &instructions[at], is_needed);
            is_reached[block] = instructions[at].action != DPERF_DO_BLOCK_END ||
                                instructions[at].number != instructions[copy->start].number;
        }
        for (size_t i = 0; is_reached[block] && &instructions[at] == dperf_last_of(function, block) && i < 2; i++) {
            if (function->blocks[block].successors[i] != DPERF_NO_INDEX) {
                is_reached[function->blocks[block].successors[i]] = true;
            }
        }
    }
    for (uint32_t at = copy->start; at-- > 0;) {
        if (is_needed[at] && dperf_is_pure(walker, &instructions[at])) {
            need_operands(walker, &instructions[at], is_needed);
        }
    }
    for (uint32_t at = 0; at < copy->start; at++) {
        if (is_needed[at]) {
            DPERF_PUSH(copy->slice, at);
        }
    }
    copy->has_slice = true;
    free(is_reached);
    free(is_needed);
}

/* Returns whether the instruction is an input. One that is a variable in memory goes there too. */
static bool take_input(dperf_walker *walker, const entry *copy, dperf_walker_frame *frame, uint32_t at,
                       const long *inputs)
{
    const dperf_instruction *const instruction = &copy->function->instructions[at];
    for (uint32_t i = 0; i < copy->function->instructions[copy->start].operand_count; i++) {
        if (source_of(walker, copy, i) == at && instruction->action != DPERF_DO_LOCAL) {
            dperf_value *const value = &frame->values[at];
            *value = dperf_known(dperf_fit(inputs[i], instruction->bits));
            value->object = instruction->type == DPERF_AS_POINTER && inputs[i]
                                ? (uint32_t)walker->study->code->globals.count + 1
                                : 0;
            if (instruction->action == DPERF_DO_LOAD) {
                dperf_store(walker, dperf_operand(walker, frame, instruction, 0), instruction->type,
                            (uint32_t)instruction->number, value);
            }
            return true;
        }
    }
    return false;
}

/* Twice, since an input in memory may be read before the instruction that tells of it. */
static void set_values(dperf_walker *walker, const entry *copy, dperf_walker_frame *frame, const long *inputs)
{
    for (int pass = 0; pass < 2; pass++) {
        DPERF_EACH (at, copy->slice) {
            const dperf_instruction *const instruction = &copy->function->instructions[*at];
            if (take_input(walker, copy, frame, *at, inputs)) {
                continue;
            }
            if (dperf_is_pure(walker, instruction)) {
                frame->values[*at] = dperf_evaluate(walker, frame, instruction);
            } else if (instruction->type == DPERF_AS_POINTER && pass == 0) {
                frame->values[*at] = instruction->action == DPERF_DO_LOCAL
                                         ? dperf_allocate(walker, DPERF_OBJECT_STACK, -1, 0)
                                         : dperf_unseen_pointer(walker, *at);
            }
        }
    }
}

static void copy_cache(dperf_cache_state *to, const dperf_cache_state *from)
{
    to->recent.count = to->touched.count = 0;
    DPERF_EACH (region, from->recent) {
        DPERF_PUSH(to->recent, *region);
    }
    DPERF_EACH (region, from->touched) {
        DPERF_PUSH(to->touched, *region);
    }
    to->nests = from->nests;
}

void dperf_take_back_block(dperf_pricer *pricer)
{
    copy_cache(&pricer->walker.cache, &pricer->before);
}

static bool check_walk(const dperf_walker *walker, dperf_error *error)
{
    static const char *const troubles[DPERF_DOUBT_COUNT] = {[DPERF_DOUBT_ITERATIONS] = "the iterations of the loop",
                                                            [DPERF_DOUBT_EARLY_EXIT] = "the iterations of the loop",
                                                            [DPERF_DOUBT_HEAVY_BRANCH] = "the branch",
                                                            [DPERF_DOUBT_CHOSEN_BRANCH] = "the branch",
                                                            [DPERF_DOUBT_FUNCTION] = "the cost of the call",
                                                            [DPERF_DOUBT_RECURSION] = "the depth of the recursion",
                                                            [DPERF_DOUBT_SIZE] = "the size of the copy",
                                                            [DPERF_DOUBT_ADDRESS] = "the addresses in the loop",
                                                            [DPERF_DOUBT_CONFLICT] =
                                                                "the cost of conflicts in the caches"};
    const dperf_model_code *const code = walker->study->code;
    DPERF_EACH (doubt, walker->study->findings.doubts) {
        const dperf_cost_place *const place = &code->places.items[doubt->place];
        if (troubles[doubt->kind]) {
            return dperf_fail(error, "the model cannot tell %s at %s:%u", troubles[doubt->kind],
                              dperf_base_name(code->bytes.items + place->file), place->line);
        }
    }
    return walker->state != DPERF_STUCK && ((walker->state == DPERF_REACHED_END && walker->block_trips == 0) ||
                                            dperf_fail(error, "the model cannot follow it"));
}

bool dperf_price_block(dperf_pricer *pricer, uint64_t loop_id, const long *inputs, uint64_t trips,
                       dperf_block_price *price, dperf_error *error)
{
    dperf_study *const study = pricer->walker.study;
    entry *const copy = choose_copy(pricer, loop_id, inputs);
    copy_cache(&pricer->before, &pricer->walker.cache);
    if (!copy) {
        return dperf_fail(error, "the program does not carry its code; build it again with this dperf-cc");
    }
    dperf_flow_function *const function = copy->function;
    dperf_walker *const walker = &pricer->walker;
    *walker = (dperf_walker){study,
                             .cache = walker->cache,
                             .weight = 1,
                             .error = error,
                             .block_id = loop_id,
                             .block_trips = (double)trips,
                             .place = function->instructions[copy->start].place,
                             .stack_limit = (const char *)__builtin_frame_address(0) - STACK_BYTES};
    walker->block_line = study->code->places.items[walker->place].line;
    study->steps = function->global->instruction_count / 8 + study->code->globals.count;
    study->most_steps = MOST_STEPS;
    study->findings.doubts.count = 0;
    dperf_map_free(&study->findings.doubt_by_key);
    dperf_memory_start(walker, true);
    if (!copy->has_slice) {
        find_slice(walker, copy);
    }
    dperf_walker_frame frame = {function, dperf_alloc(function->global->instruction_count, sizeof(dperf_value)),
                                .is_root = true};
    set_values(walker, copy, &frame, inputs);
    dperf_walk(walker, &frame, NULL, function->block_of[copy->start], copy->start + 1);
    dperf_settle_time(walker);
    memcpy(price->ns, walker->ns, sizeof price->ns);
    price->bytes = walker->memory_bytes;
    price->steps = study->steps;
    free(frame.values);
    free(frame.locals.items);
    dperf_memory_free(&walker->memory);
    return check_walk(walker, error);
}

void dperf_list_charges(const dperf_costs *costs, const double *ns, dperf_block_table *table)
{
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        /* The price of a line from memory also tells which bandwidth the others assume. */
        if (ns[i] > 0 || i == DPERF_COST_MEMORY_LINE) {
            DPERF_PUSH(table->charges, (dperf_operation_charge){dperf_copy_string(dperf_operation_names[i]),
                                                                ns[i] > 0 ? ns[i] : 0, costs->of[i]});
        }
    }
}

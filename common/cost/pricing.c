/* The core's time for a loop is set by the unit or the chain that it keeps busiest. Memory works alongside. */
#include "common/cost/library.h"
#include "common/cost/walker.h"

#include <math.h>
#include <string.h>

enum {
    MOST_UNROLLED_TRIPS = 16,
    WINDOW_INSTRUCTIONS = 128, /* by which a core runs ahead into a loop's next entry */
    FORESEEN_TRIPS = 64        /* up to which a predictor learns where a loop ends */
};

static dperf_count_kind kind_of_call(const dperf_walker *walker, const dperf_walker_frame *frame,
                                     const dperf_instruction *call, dperf_loop_level *level)
{
    const dperf_library_function *const model = dperf_model_called(walker, call);
    const bool is_inline =
        model && model->kind == DPERF_LIBRARY_PURE && (model->times == 0 || model->operation == DPERF_COST_ROOT);
    const bool is_root = is_inline && model->times > 0;
    level->is_scalar |= !is_inline || (is_root && !frame->function->global->build.ignores_errno);
    return is_root ? DPERF_COUNT_ROOT : call->type == DPERF_AS_REAL ? DPERF_COUNT_OTHER_REAL : DPERF_COUNT_INTEGER;
}

void dperf_count_instruction(dperf_walker *walker, const dperf_walker_frame *frame,
                             const dperf_instruction *instruction, const dperf_value *result)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    const uint8_t bit = (uint8_t)(1U << walker->depth >> 1);
    const bool is_work = !bit || ((result->irregular | result->bent) & bit);
    dperf_count_kind kind = DPERF_COUNT_INTEGER;
    double times = 1;
    switch (instruction->action) {
    case DPERF_DO_RESIZE:
    case DPERF_DO_NAME:
    case DPERF_DO_ASSUME:
    case DPERF_DO_INSERT:
    case DPERF_DO_EXTRACT:
    case DPERF_DO_LOCAL:
    case DPERF_DO_BLOCK_START:
    case DPERF_DO_BLOCK_END:
        return;
    case DPERF_DO_ADDRESS:
        times = 0;
        break;
    case DPERF_DO_DIVIDE:
    case DPERF_DO_REMAINDER:
        kind = dperf_operand(walker, frame, instruction, 1)->is_constant ? kind : DPERF_COUNT_INTEGER_DIVIDE;
        times = !is_work ? 0 : kind == DPERF_COUNT_INTEGER ? 5 : 1;
        level->is_scalar |= is_work && kind == DPERF_COUNT_INTEGER_DIVIDE;
        break;
    case DPERF_DO_REAL_ADD:
    case DPERF_DO_REAL_SUBTRACT:
        kind = DPERF_COUNT_ADD;
        break;
    case DPERF_DO_REAL_MULTIPLY:
        kind = DPERF_COUNT_MULTIPLY;
        break;
    case DPERF_DO_REAL_DIVIDE:
        kind = DPERF_COUNT_DIVIDE;
        break;
    case DPERF_DO_REAL_NEGATE:
    case DPERF_DO_REAL_COMPARE:
    case DPERF_DO_REAL_RESIZE:
    case DPERF_DO_TO_REAL:
    case DPERF_DO_TO_INTEGER:
        kind = DPERF_COUNT_OTHER_REAL;
        break;
    case DPERF_DO_LOAD:
        kind = dperf_operand(walker, frame, instruction, 0)->varies & bit ? DPERF_COUNT_LOAD : DPERF_COUNT_FIXED_LOAD;
        break;
    case DPERF_DO_STORE:
        kind = DPERF_COUNT_STORE;
        break;
    case DPERF_DO_CALL:
        kind = kind_of_call(walker, frame, instruction, level);
        break;
    case DPERF_DO_BRANCH:
        kind = DPERF_COUNT_BRANCH;
        break;
    default:
        times = is_work || instruction->action == DPERF_DO_OTHER;
    }
    level->counts[kind] += walker->weight * times;
    level->counts[DPERF_COUNT_ALL] += walker->weight;
}

void dperf_charge(dperf_walker *walker, dperf_operation operation, double times)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    const double ns = walker->weight * times * walker->study->costs.of[operation];
    level->ns[operation] += ns;
    level->call_ns += ns;
}

void dperf_level_clear(dperf_loop_level *level)
{
    memset(level, 0, offsetof(dperf_loop_level, tallies));
    level->tallies.count = level->typical.count = 0;
    level->is_scalar = false;
}

/* How many iterations one instruction of a loop without loops inside serves. */
static double lanes_of(const dperf_walker *walker, const dperf_build *build, double iterations, bool is_constant)
{
    const dperf_loop_level *const level = dperf_level_of(walker);
    const uint32_t own = walker->depth - 1;
    const dperf_stream *first = NULL;
    double widest = 0;

    bool may_overlap = false;
    bool writes = false;
    DPERF_EACH (stream, level->typical) {
        const double size = stream->instruction ? (double)stream->instruction->number : 0;
        const double step = fabs((double)stream->slope[own]);
        if (size > 0 &&
            ((stream->irregular >> own & 1) || (step != 0 && step != size) || (stream->writes && step == 0))) {
            return 1;
        }
        if (step > 0) {
            first = first ? first : stream;
            widest = fmax(widest, size);

            writes = writes || stream->writes;
            may_overlap = may_overlap || (!stream->is_global && (stream->floor != first->floor || stream->floor == 0));
        }
    }
    const double bytes = fmin(build->vector_bytes, walker->study->costs.of[DPERF_CORE_VECTOR_BYTES]);
    const double lanes = widest > 0 ? fmax(1, bytes / widest) : 1;
    const bool is_cheap = is_constant && fmod(iterations, lanes) == 0 && !(writes && may_overlap);
    return iterations >= lanes && (is_cheap || !build->only_cheap_vectors) ? lanes : 1;
}

static double instructions_in(const double *counts)
{
    double sum = 0;
    for (size_t kind = 0; kind < DPERF_COUNT_ALL; kind++) {
        sum += counts[kind];
    }
    return sum;
}

/* Units that are about equally busy hinder each other, so this is a little more than the largest of their times. */
static dperf_chain core_time(const double *costs, const dperf_build *build, const double *counts, double iterations,
                             dperf_chain chain)
{
    const bool is_plain = build->level == 0; /* each operand comes from the stack */
    const double spills = is_plain ? counts[DPERF_COUNT_ALL] : 0;
    const double fused = build->fuses ? fmin(counts[DPERF_COUNT_ADD], counts[DPERF_COUNT_MULTIPLY]) : 0;
    const dperf_chain times[] = {
        chain,
        {(instructions_in(counts) - fused + 3 * spills) * costs[DPERF_COST_ISSUE], DPERF_COST_ISSUE},
        {(iterations + (counts[DPERF_COUNT_BRANCH] - iterations) / 2) * costs[DPERF_COST_ITERATION],
         DPERF_COST_ITERATION},
        {(counts[DPERF_COUNT_ADD] + counts[DPERF_COUNT_OTHER_REAL] - fused) * costs[DPERF_COST_ADD], DPERF_COST_ADD},
        {counts[DPERF_COUNT_MULTIPLY] * costs[DPERF_COST_MULTIPLY], DPERF_COST_MULTIPLY},
        {counts[DPERF_COUNT_DIVIDE] * costs[DPERF_COST_DIVIDE] + counts[DPERF_COUNT_ROOT] * costs[DPERF_COST_ROOT],
         counts[DPERF_COUNT_ROOT] >= counts[DPERF_COUNT_DIVIDE] ? DPERF_COST_ROOT : DPERF_COST_DIVIDE},
        {counts[DPERF_COUNT_INTEGER_DIVIDE] * costs[DPERF_COST_INTEGER_DIVIDE], DPERF_COST_INTEGER_DIVIDE},
        {(counts[DPERF_COUNT_LOAD] + counts[DPERF_COUNT_FIXED_LOAD] + spills) * costs[DPERF_COST_LOAD],
         DPERF_COST_LOAD},
        {counts[DPERF_COUNT_STORE] * costs[DPERF_COST_STORE], DPERF_COST_STORE}};
    dperf_chain longest = times[1];
    double cubes = 0;
    for (size_t i = 0; i < DPERF_COUNT(times); i++) {
        longest = times[i].ns > longest.ns ? times[i] : longest;
        cubes += times[i].ns * times[i].ns * times[i].ns;
    }
    return (dperf_chain){cbrt(cubes), longest.slowest};
}

static dperf_cost_tally own_tally(const dperf_loop_level *level, uint32_t node)
{
    const double *const counts = level->counts;
    return (dperf_cost_tally){.node = node,
                              .ns = level->call_ns,
                              .flops = counts[DPERF_COUNT_ADD] + counts[DPERF_COUNT_MULTIPLY] +
                                       counts[DPERF_COUNT_DIVIDE] + counts[DPERF_COUNT_ROOT],
                              .loads = counts[DPERF_COUNT_LOAD] + counts[DPERF_COUNT_FIXED_LOAD],
                              .stores = counts[DPERF_COUNT_STORE]};
}

/* Adds the time of the level's own instructions to it, and returns that. */
static double price_core(dperf_walker *walker, const dperf_loop_run *run, double iterations, bool is_constant)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    const double *const costs = walker->study->costs.of;
    const dperf_build *const build = &run->frame->function->global->build;
    dperf_recurrence recurrence = dperf_find_recurrence(walker, run);
    const bool may_be_vector = !level->is_scalar && !recurrence.forbids_vectors && run->has_one_test;
    const double lanes = may_be_vector ? lanes_of(walker, build, iterations, is_constant) : 1;
    double counts[DPERF_COUNT_KINDS];
    for (size_t kind = 0; kind < DPERF_COUNT_KINDS; kind++) {
        counts[kind] = (level->counts[kind] + level->unrolled[kind]) / lanes;
    }
    counts[DPERF_COUNT_FIXED_LOAD] *= lanes == 1;
    const double rounds = iterations / lanes;
    const double overlapped = WINDOW_INSTRUCTIONS * rounds / fmax(1, instructions_in(counts));
    recurrence.chain.ns *= rounds * rounds / fmax(1, rounds + overlapped);
    const dperf_chain time = core_time(costs, build, counts, rounds, recurrence.chain);
    const bool surprises = rounds > FORESEEN_TRIPS || level->has_unsteady_trips;
    const double ending_ns = surprises ? costs[DPERF_COST_MISPREDICTION] * fmin(1, rounds / FORESEEN_TRIPS) : 0;
    level->ns[time.slowest] += time.ns;
    level->ns[DPERF_COST_MISPREDICTION] += ending_ns;
    dperf_node *const node = &walker->study->findings.nodes.items[run->node];
    if (node->rank == walker->rank) {
        node->bound = time.slowest;
        node->lanes = (uint32_t)lanes;
    }
    return time.ns + ending_ns;
}

static void add_tally(dperf_loop_level *level, const dperf_cost_tally *tally, double weight)
{
    dperf_cost_tally *sum = NULL;
    DPERF_EACH (each, level->tallies) {
        sum = each->node == tally->node ? each : sum;
    }
    if (!sum) {
        DPERF_PUSH(level->tallies, (dperf_cost_tally){.node = tally->node});
        sum = &level->tallies.items[level->tallies.count - 1];
    }
    dperf_tally_add(sum, tally, weight);
}

/* Core and memory overlap, but not fully. The nest's loops share the memory's time by their accesses. */
static void add_memory(dperf_walker *walker, dperf_loop_level *nest, double weight)
{
    const dperf_memory_cost memory = dperf_price_memory(walker, &nest->typical, nest->misses);
    double core_ns = 0;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        core_ns += nest->ns[i];
    }
    const double scale = core_ns > 0 ? hypot(core_ns, memory.overlapped_ns) / (core_ns + memory.overlapped_ns) : 1;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        nest->ns[i] = scale * nest->ns[i] + (i == DPERF_COST_PAGE_FAULT ? 1 : scale) * memory.ns[i];
    }
    double accesses = 0;
    DPERF_EACH (tally, nest->tallies) {
        accesses += tally->loads + tally->stores;
    }
    DPERF_EACH (tally, nest->tallies) {
        const double share =
            accesses > 0 ? (tally->loads + tally->stores) / accesses : 1.0 / (double)nest->tallies.count;
        tally->ns = scale * tally->ns + share * (scale * memory.overlapped_ns + memory.ns[DPERF_COST_PAGE_FAULT]);
        tally->bytes = share * memory.bytes;
    }
    walker->memory_bytes += weight * memory.bytes;
}

void dperf_level_finish(dperf_walker *walker, const dperf_loop_run *run, double iterations, bool is_constant,
                        double weight)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    dperf_loop_level *const outer = level - 1;
    const bool is_unrolled = is_constant && iterations <= MOST_UNROLLED_TRIPS && !level->is_scalar &&
                             walker->depth > 1 && run->frame->function->global->build.level == 3 &&
                             run->outer->frame == run->frame;
    dperf_cost_tally own = own_tally(level, run->node);
    own.entries = 1;
    own.iterations = iterations;
    if (is_unrolled) {
        level->counts[DPERF_COUNT_BRANCH] = fmax(0, level->counts[DPERF_COUNT_BRANCH] - iterations);
        level->counts[DPERF_COUNT_INTEGER] = fmax(0, level->counts[DPERF_COUNT_INTEGER] - iterations);
        for (size_t kind = 0; kind < DPERF_COUNT_KINDS; kind++) {
            outer->unrolled[kind] += weight * (level->counts[kind] + level->unrolled[kind]);
        }
    } else {
        own.ns += price_core(walker, run, iterations, is_constant);
        outer->is_scalar = true;
    }
    add_tally(level, &own, 1);
    dperf_finish_streams(walker, run->facts->place);
    if (walker->depth == 1) {
        add_memory(walker, level, weight);
    }
    dperf_hand_up_streams(level, outer, is_unrolled);
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        outer->ns[i] += weight * level->ns[i];
    }
    for (size_t i = 0; i < DPERF_MISS_LEVELS; i++) {
        outer->misses.of[i][0] += weight * level->misses.of[i][0];
        outer->misses.of[i][1] += weight * level->misses.of[i][1];
    }
    DPERF_EACH (tally, level->tallies) {
        add_tally(outer, tally, weight);
    }
}

double dperf_settle_time(dperf_walker *walker)
{
    dperf_study *const study = walker->study;
    dperf_loop_level *const level = &study->levels[0];
    /* Straight code has chains everywhere, and gets about half of what the units could do. */
    const dperf_chain time = core_time(study->costs.of, &(dperf_build){.level = 1}, level->counts, 0, (dperf_chain){0});
    level->ns[time.slowest] += 2 * time.ns;
    level->call_ns += 2 * time.ns;
    const dperf_cost_tally own = own_tally(level, walker->loop ? walker->loop->node : 0);
    add_tally(level, &own, 1);
    DPERF_EACH (tally, level->tallies) {
        dperf_node *const node = &study->findings.nodes.items[tally->node];
        dperf_tally_add(&node->tally, tally, node->rank == walker->rank);
    }
    double total = 0;
    for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
        total += walker->ns[i] += level->ns[i];
    }
    dperf_level_clear(level);
    return total;
}

/* Finds the longest chain of operations by which each iteration of a loop waits for an earlier one. */
#include "common/cost/library.h"
#include "common/cost/walker.h"

#include <math.h>

enum {
    FARTHEST_DEPENDENCE = 8 /* in iterations; one further away neither delays a loop nor keeps it scalar */
};

static dperf_chain latency_of(const dperf_walker *walker, const dperf_instruction *instruction)
{
    dperf_operation operation = DPERF_COST_INTEGER_LATENCY;
    double times = 1;
    switch (instruction->action) {
    case DPERF_DO_PHI:
    case DPERF_DO_RESIZE:
    case DPERF_DO_ADDRESS:
    case DPERF_DO_NAME:
    case DPERF_DO_ASSUME:
    case DPERF_DO_STORE:
        times = 0;
        break;
    case DPERF_DO_MULTIPLY:
        operation = DPERF_COST_INTEGER_MULTIPLY_LATENCY;
        break;
    case DPERF_DO_DIVIDE:
    case DPERF_DO_REMAINDER: {
        const bool is_by_constant = dperf_operands(walker, instruction)[1] & DPERF_CONSTANT_BIT;
        operation = is_by_constant ? DPERF_COST_INTEGER_MULTIPLY_LATENCY : DPERF_COST_INTEGER_DIVIDE_LATENCY;
        times = is_by_constant ? 3 : 1;
        break;
    }
    case DPERF_DO_REAL_ADD:
    case DPERF_DO_REAL_SUBTRACT:
    case DPERF_DO_REAL_COMPARE:
        operation = DPERF_COST_ADD_LATENCY;
        break;
    case DPERF_DO_REAL_MULTIPLY:
    case DPERF_DO_REAL_RESIZE:
    case DPERF_DO_TO_REAL:
    case DPERF_DO_TO_INTEGER:
        operation = DPERF_COST_MULTIPLY_LATENCY;
        break;
    case DPERF_DO_REAL_DIVIDE:
        operation = DPERF_COST_DIVIDE_LATENCY;
        break;
    case DPERF_DO_LOAD:
        operation = DPERF_COST_LOAD_LATENCY;
        break;
    case DPERF_DO_CALL: {
        const dperf_library_function *const model = dperf_model_called(walker, instruction);
        if (model && model->times > 0) { /* a library's function overlaps the next by about half */
            operation = model->operation == DPERF_COST_ROOT ? DPERF_COST_ROOT_LATENCY : model->operation;
            times = model->operation == DPERF_COST_ROOT ? 1 : 2 * model->times;
        }
        break;
    }
    default:
        break;
    }
    return (dperf_chain){times * walker->study->costs.of[operation], operation};
}

typedef struct {
    dperf_chain chain;
    double slowest_ns;
} way;

static dperf_chain trace_chain(const dperf_walker *walker, const dperf_flow_function *function, uint32_t from,
                               uint32_t to)
{
    way *const ways = dperf_alloc(to - from + 1, sizeof *ways);
    ways[0].chain.slowest = DPERF_COST_INTEGER_LATENCY;
    for (uint32_t at = from + 1; at <= to; at++) {
        const dperf_instruction *const instruction = &function->instructions[at];
        way best = {{-1, DPERF_COST_INTEGER_LATENCY}, 0};
        for (uint32_t i = 0; i < instruction->operand_count; i += instruction->action == DPERF_DO_PHI ? 2 : 1) {
            const uint32_t operand = dperf_operands(walker, instruction)[i];
            if (operand >= from && operand < at && ways[operand - from].chain.ns > best.chain.ns) {
                best = ways[operand - from];
            }
        }
        const dperf_chain own = best.chain.ns < 0 ? (dperf_chain){0} : latency_of(walker, instruction);
        best.chain.ns += own.ns;
        ways[at - from] = own.ns > best.slowest_ns ? (way){{best.chain.ns, own.slowest}, own.ns} : best;
    }
    const dperf_chain found = ways[to - from].chain;
    free(ways);
    return found;
}

static dperf_chain chain_between(dperf_walker *walker, const dperf_flow_function *function, uint32_t from, uint32_t to)
{
    dperf_study *const study = walker->study;
    if (to < from || (to & DPERF_CONSTANT_BIT)) {
        return (dperf_chain){.ns = -1};
    }
    const uint32_t fresh = (uint32_t)study->chain_list.count;
    const uint32_t index =
        dperf_map_intern(&study->chains, (uint64_t)(function->global->first_instruction + from) << 32 | to, fresh);
    if (index == fresh) {
        DPERF_PUSH(study->chain_list, trace_chain(walker, function, from, to));
    }
    return study->chain_list.items[index];
}

static void consider(dperf_recurrence *recurrence, dperf_chain chain)
{
    recurrence->chain = chain.ns > recurrence->chain.ns ? chain : recurrence->chain;
}

static void follow_variables(dperf_walker *walker, const dperf_loop_run *run, dperf_recurrence *recurrence)
{
    const dperf_flow_function *const function = run->frame->function;
    const dperf_build *const build = &function->global->build;
    for (uint32_t at = function->blocks[run->facts->header].first; function->instructions[at].action == DPERF_DO_PHI;
         at++) {
        const dperf_instruction *const phi = &function->instructions[at];
        dperf_chain chain = chain_between(walker, function, at, dperf_incoming(walker, phi, run->facts->latch));
        if (chain.ns <= 0) {
            continue;
        }
        /* Only sums and the like can be split among the lanes of a vector, and those of reals only on request. */
        const bool is_simple = phi->type == DPERF_AS_REAL
                                   ? build->reorders_reals && chain.slowest == DPERF_COST_ADD_LATENCY
                                   : chain.slowest == DPERF_COST_INTEGER_LATENCY &&
                                         chain.ns < 2.5 * walker->study->costs.of[DPERF_COST_INTEGER_LATENCY];
        recurrence->forbids_vectors |= !is_simple;
        chain.ns +=
            build->level == 0 ? walker->study->costs.of[DPERF_COST_FORWARD_LATENCY] * (phi->type == DPERF_AS_REAL) : 0;
        consider(recurrence, chain);
    }
}

static void follow_memory(dperf_walker *walker, const dperf_stream *store, const dperf_stream *load,
                          const dperf_loop_run *run, dperf_recurrence *recurrence)
{
    const uint32_t own = walker->depth - 1;
    const double slope = store->slope[own];
    const double distance = slope != 0 ? (store->low - load->low) / slope : store->low == load->low;
    /* One of the elements that the loop writes may be one that all its iterations read. */
    const dperf_loop_level *const level = dperf_level_of(walker);
    const double meeting = slope != 0 ? level->typical_iteration + (load->low - store->low) / slope : -1;
    recurrence->forbids_vectors |= load->slope[own] == 0 && load->is_known && store->is_known && meeting >= 0 &&
                                   meeting < level->trips && meeting == floor(meeting);
    if (load->slope[own] != store->slope[own] || ((load->irregular | store->irregular) >> own & 1) || distance < 1 ||
        distance > FARTHEST_DEPENDENCE || distance != floor(distance)) {
        return;
    }
    recurrence->forbids_vectors = true;
    if (store->frame == run->frame && load->frame == run->frame) {
        const dperf_flow_function *const function = run->frame->function;
        dperf_chain chain = chain_between(walker, function, (uint32_t)(load->instruction - function->instructions),
                                          dperf_operands(walker, store->instruction)[1]);
        /* Recent cores pass an integer through memory without delay. */
        const dperf_operation passing =
            load->instruction->type == DPERF_AS_REAL ? DPERF_COST_FORWARD_LATENCY : DPERF_COST_INTEGER_LATENCY;
        if (chain.ns >= 0) {
            /* A compiler keeps the value in a register, unless another store may be to the same place. */
            uint32_t stores = 0;
            DPERF_EACH (stream, level->typical) {
                stores += stream->writes;
            }
            const bool is_kept = stores == 1 && function->global->build.level >= 2;
            const double passing_ns = is_kept ? 0 : walker->study->costs.of[passing];
            consider(recurrence, (dperf_chain){(chain.ns + passing_ns) / distance,
                                               passing_ns > chain.ns ? passing : chain.slowest});
        }
    }
}

dperf_recurrence dperf_find_recurrence(dperf_walker *walker, const dperf_loop_run *run)
{
    const dperf_loop_level *const level = dperf_level_of(walker);
    dperf_recurrence recurrence = {{0, DPERF_COST_INTEGER_LATENCY}, false};
    follow_variables(walker, run, &recurrence);
    DPERF_EACH (store, level->typical) {
        if (store->frame && store->writes) {
            DPERF_EACH (load, level->typical) {
                if (load->frame && !load->writes) {
                    follow_memory(walker, store, load, run, &recurrence);
                }
            }
        }
    }
    return recurrence;
}

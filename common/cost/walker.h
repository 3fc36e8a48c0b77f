/* The walker follows one rank through a program's code, with values that are known or not, and adds up the cost.
 *
 * It takes every iteration of a loop that communicates. A loop that does not is a *level*: its trips are counted from
 * the slopes of its test, and a few iterations with weights stand for all. This header is the room's own; estimate.h
 * and blocks.h are its doors. */
#ifndef DPERF_COMMON_COST_WALKER_H
#define DPERF_COMMON_COST_WALKER_H

#include "common/base/hash.h"
#include "common/cost/findings.h"
#include "common/cost/flow.h"
#include "common/cost/memory.h"
#include "common/cost/work.h"

typedef struct dperf_walker_call dperf_walker_call;

enum {
    DPERF_PAIRS = 256
};

/* What all ranks share. */
typedef struct dperf_study {
    const dperf_model_code *code;
    dperf_costs costs;
    dperf_flow_function *functions;
    dperf_value *constants;
    uint64_t *addresses;           /* of the globals, and then of the heap */
    dperf_cost_formulas *formulas; /* NULL where none are wanted */
    dperf_answers *answers;
    dperf_cost_findings findings;
    uint32_t ranks;
    double effort;  /* scales the steps that one loop may take */
    uint64_t steps; /* instructions followed */
    uint64_t most_steps;
    uint64_t serial; /* rises with each object, level and fork */
    /* The first is for the code outside all levels. A rank gives way to another only when all are empty. */
    dperf_loop_level levels[DPERF_LEVELS + 1];
    dperf_map chains; /* the index of the latency between two instructions */
    DPERF_ARRAY(dperf_chain) chain_list;
    dperf_value pairs[DPERF_PAIRS][2]; /* a ring; a pair's value is its index */
    uint32_t next_pair;
    dperf_value (*call_mpi)(dperf_walker *walker, const dperf_walker_call *call); /* or NULL */
    void (*meet_block)(void *context, uint64_t loop_id);                          /* or NULL */
    void *context;
} dperf_study;

typedef struct dperf_walker_frame {
    dperf_flow_function *function;
    dperf_value *values;
    const struct dperf_walker_frame *caller;
    uint64_t context; /* a hash of the calls that led to it */
    uint64_t first_step;
    dperf_index_list locals;
    dperf_value result;
    bool is_root; /* the end of the walker's block in it ends the walk */
} dperf_walker_frame;

/* A loop that is running. */
typedef struct dperf_loop_run {
    dperf_walker_frame *frame;
    uint32_t index; /* among the function's loops */
    dperf_loop_facts *facts;
    const struct dperf_loop_run *outer;
    uint32_t depth; /* how many run around it */
    uint8_t bit;    /* of its level, or 0 */
    uint32_t node;
    double iteration;
    double trips;               /* how often its header runs; 0 where that is not known */
    dperf_cost_formula formula; /* of its iterations */
    uint32_t exit;              /* the block where it ends after those */
    double hinted;              /* iterations, or 0 */
    bool has_one_test;
    bool is_sampled;
    bool is_last;
    bool is_unresolved;
    bool left_at_once; /* by a test that is the same in every iteration */
    uint32_t origin;   /* of a test that is not known */
    uint8_t ends_with; /* the levels with which its other tests vary */
} dperf_loop_run;

typedef enum {
    DPERF_WALKING,
    DPERF_EXITED, /* with `status` */
    DPERF_REACHED_END,
    DPERF_STUCK /* `error` says why */
} dperf_walker_state;

struct dperf_walker {
    dperf_study *study;
    uint32_t rank;
    dperf_memory memory;
    dperf_cache_state cache;
    const dperf_loop_run *loop; /* the innermost */
    uint32_t depth;             /* in levels */
    uint8_t sampled;            /* the levels in which one iteration stands for others */
    double weight;              /* how often the current code runs in one pass through the innermost level */
    uint64_t fork_serial;       /* when it began to take both sides of a branch, or 0 */
    const char *stack_limit;
    double ns[DPERF_OPERATION_COUNT]; /* so far */
    double memory_bytes;
    dperf_walker_state state;
    int64_t status;
    uint32_t place;      /* of the last call */
    uint32_t open_guard; /* the place of an unknown test by which the next loop is entered, or 0 */
    dperf_error *error;
    /* In model mode: the loop to price, and the iterations that the program counted, until the walk reaches it. */
    uint64_t block_id;
    uint32_t block_line;
    double block_trips;
    uint32_t options_taken; /* by getopt: whole arguments, and letters of the next */
    uint32_t letters_taken;
    struct dperf_world_rank *mpi;
};

struct dperf_walker_call {
    const char *name;
    const dperf_instruction *instruction;
    const dperf_value *arguments; /* followed by unknown ones, up to DPERF_MOST_ARGUMENTS */
    uint32_t count;
    const dperf_walker_frame *frame;
};

enum {
    DPERF_MOST_ARGUMENTS = 16
};

/* The way out of a block. `to` is DPERF_NO_INDEX once the function has returned or the walk has ended. */
typedef struct {
    uint32_t from;
    uint32_t to;
} dperf_edge;

/* It borrows the code and the answers. */
dperf_study *dperf_study_new(const dperf_model_code *code, const dperf_costs *costs, dperf_answers *answers);
void dperf_study_free(dperf_study *study);
void dperf_walker_start(dperf_walker *walker, dperf_study *study, uint32_t rank, dperf_error *error);
void dperf_walker_free(dperf_walker *walker);

/* Ends the walk with a message that starts with the place of the last call. Returns an unknown value. */
dperf_value dperf_walker_fail(dperf_walker *walker, const char *format, ...) DPERF_PRINTF(2);

static inline const dperf_value *dperf_operand_value(const dperf_walker *walker, const dperf_walker_frame *frame,
                                                     uint32_t operand)
{
    return operand & DPERF_CONSTANT_BIT ? &walker->study->constants[operand & ~DPERF_CONSTANT_BIT]
                                        : &frame->values[operand];
}

static inline const uint32_t *dperf_operands(const dperf_walker *walker, const dperf_instruction *instruction)
{
    return walker->study->code->operands.items + instruction->first_operand;
}

static inline const dperf_value *dperf_operand(const dperf_walker *walker, const dperf_walker_frame *frame,
                                               const dperf_instruction *instruction, uint32_t position)
{
    return dperf_operand_value(walker, frame, dperf_operands(walker, instruction)[position]);
}

static inline dperf_loop_level *dperf_level_of(const dperf_walker *walker)
{
    return &walker->study->levels[walker->depth];
}

static inline uint32_t dperf_origin_at(const dperf_walker *walker, const dperf_instruction *instruction)
{
    return (uint32_t)(instruction - walker->study->code->instructions.items) + 1;
}

/* evaluate.c */

/* Whether it has no effect, so that it may be evaluated out of turn. */
bool dperf_is_pure(const dperf_walker *walker, const dperf_instruction *instruction);
dperf_value dperf_evaluate(dperf_walker *walker, const dperf_walker_frame *frame, const dperf_instruction *instruction);
/* Evaluates an instruction that is no phi and ends no block, with its effects and its cost. */
void dperf_execute(dperf_walker *walker, dperf_walker_frame *frame, uint32_t index);
dperf_value dperf_call_function(dperf_walker *walker, dperf_flow_function *function, const dperf_walker_call *call);
dperf_value dperf_make_pair(dperf_walker *walker, dperf_value first, dperf_value second);

/* walk.c */

/* Walks on from an instruction of `block`, whose phis are set, until it leaves the loop or comes back to its header.
 * `run` is NULL outside the function's loops. */
dperf_edge dperf_walk(dperf_walker *walker, dperf_walker_frame *frame, dperf_loop_run *run, uint32_t block,
                      uint32_t first);
/* The operand that a phi has for the edge from a block. */
uint32_t dperf_incoming(const dperf_walker *walker, const dperf_instruction *phi, uint32_t from);

/* loops.c */

dperf_edge dperf_run_loop(dperf_walker *walker, dperf_walker_frame *frame, dperf_edge entry);
/* Decides a branch that may leave the loop. */
bool dperf_loop_goes_on(dperf_walker *walker, dperf_loop_run *run, uint32_t block, const dperf_value *condition,
                        bool stays_if);

#endif

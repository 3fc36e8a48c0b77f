/* What can be told of a function's loops and branches without following its values. */
#ifndef DPERF_COMMON_COST_FLOW_H
#define DPERF_COMMON_COST_FLOW_H

#include "common/cost/code.h"

typedef DPERF_ARRAY(uint32_t) dperf_index_list;

typedef struct {
    uint32_t loop; /* the innermost around it, or DPERF_NO_INDEX */
    uint32_t dominator;
    bool is_doomed; /* all ways on from it end in failure */
    bool fails[2];  /* the same for each of its edges */
    bool communicates;
    bool is_heavy;  /* it is a loop's header, or calls a function that has a loop or no source */
    bool guards[2]; /* that edge only leads into a loop whose test this repeats */
} dperf_flow_block;

typedef struct {
    uint32_t header;
    uint32_t latch;
    uint32_t parent;
    uint32_t place;
    dperf_index_list exits;     /* its own blocks that may leave it, other than to fail */
    dperf_index_list live_outs; /* its instructions that code after it uses */
    bool communicates;
    bool keeps_integers; /* it may leave integers or pointers in memory */
    uint64_t entries;    /* so far, on all ranks */
} dperf_loop_facts;

typedef struct {
    const dperf_code_global *global;
    const dperf_instruction *instructions;
    const dperf_code_block *blocks;
    dperf_flow_block *facts;
    uint32_t *block_of; /* for each instruction */
    DPERF_ARRAY(dperf_loop_facts) loops;
    bool communicates;
    bool is_heavy;
    bool always_fails;
    const struct dperf_library_function *model; /* stands for it when set */
} dperf_flow_function;

/* Whether a function of C++'s library that comes with a body, as its streams do, is known by a model instead. */
bool dperf_model_replaces_body(const char *name);

/* Whether a function without source is known to change nothing, errno aside. */
bool dperf_is_pure_function(const char *name);

/* One for each global. Their `model` and, where that is set, `is_heavy` and `always_fails` are the library's. */
dperf_flow_function *dperf_find_flow(const dperf_model_code *code);
void dperf_flow_free(const dperf_model_code *code, dperf_flow_function *functions);

/* Every block is in the loop DPERF_NO_INDEX. */
bool dperf_lies_in_loop(const dperf_flow_function *function, uint32_t block, uint32_t loop);
bool dperf_dominates(const dperf_flow_function *function, uint32_t above, uint32_t below);

static inline const dperf_instruction *dperf_last_of(const dperf_flow_function *function, uint32_t block)
{
    return &function->instructions[function->blocks[block].first + function->blocks[block].count - 1];
}

#endif

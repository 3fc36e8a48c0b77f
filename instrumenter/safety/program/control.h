/* What holds for a function whoever calls it: its paths on a successful run, its loops, what it costs, and which of
 * its branches stale data may decide. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_CONTROL_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_CONTROL_H

#include "instrumenter/safety/program/program.h"

/* The work on the paths between two points. Weights are on the scale of dperf_summary_value.weight. */
typedef struct {
    float least; /* outside loops of unknown length */
    float most;
    uint64_t loops;    /* a hash of the bounds of those loops, or 0 */
    float loop_weight; /* of one iteration of each */
    bool uneven;       /* the paths differ in their loops */
    bool communicates;
} dperf_cost;

typedef struct {
    bool live;          /* on some path of a successful run */
    bool fails;         /* calls something that ends the run in failure */
    uint32_t end;       /* its values stop here, which is early after a call that does not return */
    dperf_indexes next; /* live successors, without the handler of exceptions */
    uint32_t join;      /* where all paths from it meet, or DPERF_NONE */
    uint32_t loop;      /* header of the innermost loop that holds it, or DPERF_NONE */
    dperf_cost own;

    /* For a loop's header. */
    uint32_t outer_loop;
    dperf_cost iteration;
    float trips; /* if fixed and few, or 0 */

    /* For a block that ends in a branch. */
    dperf_reason steers; /* DPERF_REASON_NONE where stale data may decide it, if `imbalance` is small enough */
    float imbalance;     /* how much its arms' weights can differ */
    bool irregular;      /* it runs a skippable iteration, whose work depends on branches */

    /* Blocks whose branch stale data may decide, and on which depends... */
    dperf_indexes controllers; /* whether this block runs */
    dperf_indexes deciders;    /* from which predecessor it is entered */
} dperf_block_facts;

typedef struct {
    const dperf_code *code;
    dperf_block_facts *blocks;
    uint32_t *block_of; /* for each value, or DPERF_NONE */
    dperf_cost cost;
    bool returns;
    bool may_succeed;    /* ends the program with a status that may be 0, or throws what may be caught */
    bool may_share_file; /* writes a file, or waits for ranks that may have */
    bool in_progress;    /* while this is set the rest is not known yet, as in recursion */
} dperf_control;

typedef struct {
    const dperf_program *program;
    dperf_control *of_global;
} dperf_controls;

dperf_controls dperf_controls_new(const dperf_program *program);
void dperf_controls_free(dperf_controls *controls);

/* For a global with code. Worked out on first use. */
const dperf_control *dperf_control_of(dperf_controls *controls, uint32_t global);

/* The global that a call names, or DPERF_NONE for a call through a pointer. */
uint32_t dperf_direct_callee(const dperf_code *code, const dperf_summary_value *call);
bool dperf_call_may_share_file(dperf_controls *controls, const dperf_code *code, const dperf_summary_value *call);
bool dperf_is_in_loop(const dperf_control *control, uint32_t block, uint32_t header);

/* The second half of dperf_control_of, in branches.c: fills in costs and the facts of branches. */
void dperf_weigh_branches(dperf_controls *controls, dperf_control *control);

#endif

/* What the user tells a walk, and what it finds besides the time. */
#ifndef DPERF_COMMON_COST_FINDINGS_H
#define DPERF_COMMON_COST_FINDINGS_H

#include "common/base/hash.h"
#include "common/cost/code.h"
#include "common/cost/formula.h"
#include "common/probes/operations.h"

typedef struct dperf_walker dperf_walker;

typedef struct {
    char *name; /* of a parameter or a function, or the last parts of a loop's path */
    uint32_t line;
    double value;
    bool was_used;
} dperf_answer;

typedef DPERF_ARRAY(dperf_answer) dperf_answer_list;

/* All zero is empty. */
typedef struct {
    dperf_answer_list parameters;
    dperf_answer_list iterations;
    dperf_answer_list functions; /* the seconds of one call */
} dperf_answers;

void dperf_answers_free(dperf_answers *answers);
/* The last with that name, which is marked as used, or NULL. */
const dperf_answer *dperf_answer_for(dperf_answer_list *list, const char *name, uint32_t line);

typedef enum {
    DPERF_DOUBT_ITERATIONS, /* counted as one */
    DPERF_DOUBT_EARLY_EXIT, /* the loop is taken to reach its bound */
    DPERF_DOUBT_BRANCH,     /* each side is taken half of the time */
    DPERF_DOUBT_HEAVY_BRANCH,
    DPERF_DOUBT_CHOSEN_BRANCH, /* one side is always taken */
    DPERF_DOUBT_FUNCTION,      /* without source; it takes no time */
    DPERF_DOUBT_RECURSION,
    DPERF_DOUBT_SIZE,     /* of a message or a copy, taken as 0 */
    DPERF_DOUBT_ADDRESS,  /* a loop's accesses have no known range */
    DPERF_DOUBT_CONFLICT, /* they evict each other from one set of the caches */
    DPERF_DOUBT_COUNT
} dperf_doubt_kind;

typedef struct {
    dperf_doubt_kind kind;
    uint32_t place;
    uint32_t origin;  /* of the value that is not known */
    uint32_t node;    /* of the loop itself, or else of the one around it */
    const char *name; /* of the function that is called, or NULL */
} dperf_doubt;

/* Sums for a loop without those inside it, or for a call of MPI. */
typedef struct {
    uint32_t node;
    double entries;
    double iterations;
    double ns;
    double flops;
    double loads;
    double stores;
    double bytes; /* to and from main memory; of a call, sent */
} dperf_cost_tally;

/* A loop or a call of MPI, as one path of calls and loops reaches it. Node 0 is the whole program. */
typedef struct {
    uint32_t parent;
    uint32_t place;
    uint32_t rank;            /* the lowest that reached it, and whose tally it has */
    const char *call;         /* NULL for a loop */
    dperf_cost_formula count; /* of all its iterations or calls */
    dperf_cost_formula bytes;
    dperf_operation bound; /* what its core waits for */
    uint32_t lanes;
    dperf_cost_tally tally;
} dperf_node;

typedef struct {
    DPERF_ARRAY(dperf_node) nodes; /* parents first */
    dperf_map node_by_key;
    DPERF_ARRAY(dperf_doubt) doubts;
    dperf_map doubt_by_key;
    dperf_answer_list parameters; /* that the program has, with their values; NAN where not known */
} dperf_cost_findings;

void dperf_findings_free(dperf_cost_findings *findings);

/* Why a value is not known, in words, and the option that would give it, or NULL. */
typedef struct {
    char *text;
    char *option;
} dperf_cause;

dperf_cause dperf_cause_of(const dperf_model_code *code, uint32_t origin);
void dperf_cause_free(dperf_cause *cause);

/* One that the program does not read, such as a macro, counts as used only if a formula has it. */
void dperf_note_parameter(dperf_cost_findings *findings, const char *name, double value, bool is_read);
void dperf_note_doubt(dperf_walker *walker, dperf_doubt_kind kind, uint32_t place, uint32_t origin, const char *name);
/* The node under the walker's innermost loop. `key` tells it from the others there. */
uint32_t dperf_node_at(dperf_walker *walker, uint64_t key, uint32_t place, bool *is_new);
/* The sum of a formula over the iterations of all the loops that are running. */
dperf_cost_formula dperf_sum_over_loops(const dperf_walker *walker, dperf_cost_formula formula);
void dperf_tally_add(dperf_cost_tally *sum, const dperf_cost_tally *part, double weight);

#endif

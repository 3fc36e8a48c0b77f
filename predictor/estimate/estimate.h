/* The static estimate: a trace of a program that was never run, and an account of its loops. */
#ifndef DPERF_PREDICTOR_ESTIMATE_ESTIMATE_H
#define DPERF_PREDICTOR_ESTIMATE_ESTIMATE_H

#include "common/cost/code.h"
#include "common/cost/findings.h"
#include "common/trace/store/reader.h"

enum {
    DPERF_MOST_ESTIMATED_RANKS = 1 << 14,
    DPERF_TYPICAL_SIZE = 1024
};

typedef struct {
    const dperf_model_code *code;
    dperf_costs costs;
    const char *cpu_model; /* on which they were measured, or NULL */
    dperf_answers *answers;
    uint32_t ranks;
    char *const *arguments; /* of the program, ended by NULL; NULL where the user gave none */
} dperf_source_question;

/* A loop with all that is inside it, or a call of MPI, on the lowest rank that reaches it. Formulas are in the
 * program's parameters, and borrowed texts are the code's. */
typedef struct {
    const char *file;
    uint32_t line;
    uint32_t column;
    const char *call; /* NULL for a loop */
    uint32_t depth;
    uint32_t rank;
    dperf_cost_tally tally;
    double own_ns; /* without the loops inside */
    char *count;   /* of its iterations or calls */
    bool is_exact; /* that formula gives the count as it is, without a factor that was fitted to it */
    char *seconds; /* of a loop */
    char *bytes;   /* of a call */
    const char *bound;
    uint32_t lanes;
} dperf_counted;

typedef DPERF_ARRAY(dperf_counted) dperf_counted_list;

typedef struct {
    const char *kind; /* "iterations", "branch", "function" or "size" */
    const char *file;
    uint32_t line;
    char *message; /* with the place, what was assumed, and the option */
    char *option;  /* that would resolve it */
    bool is_minor; /* the interval covers it */
} dperf_unresolved;

typedef struct {
    dperf_trace *trace;
    dperf_counted_list counted; /* in the order of the run */
    bool has_typical_formulas;  /* they were found with DPERF_TYPICAL_SIZE for the parameters that are not known */
    DPERF_ARRAY(dperf_unresolved) unresolved;
    dperf_answer_list parameters;
    dperf_cost_tally total; /* of the first rank */
    double low_factor;      /* by which what is unresolved widens the interval */
    double high_factor;
} dperf_source_estimate;

/* The estimate must be freed also after a failure. */
bool dperf_estimate_source(const dperf_source_question *question, dperf_source_estimate *estimate, dperf_error *error);
void dperf_source_estimate_free(dperf_source_estimate *estimate);

/* account.c: fills in all but the trace. */
struct dperf_study;
void dperf_give_account(struct dperf_study *study, dperf_source_estimate *estimate);

#endif

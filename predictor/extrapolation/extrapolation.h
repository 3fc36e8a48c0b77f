/* From traces of a few small runs to the trace of a larger one: the room's front door.
 *
 * study.h checks the traces against each other. steps/ makes a run longer by repeating its steps. For other ranks and
 * sizes, outline/derivation.h seeks exact formulas, and where a program has none, copying/ lets ranks copy recorded
 * ones. doubts.h says how far to trust the result. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_EXTRAPOLATION_H
#define DPERF_PREDICTOR_EXTRAPOLATION_EXTRAPOLATION_H

#include "common/base/memory.h"

#include <stdint.h>

typedef struct {
    dperf_strings traces;
    dperf_strings targets; /* each NAME=VALUE */
    dperf_strings command; /* of the target, where that is known */
    const char *output;
    bool replace;
} dperf_extrapolation_request;

typedef enum {
    DPERF_FINDING_CALL,    /* a call or a loop of the outline, in the program's order */
    DPERF_FINDING_BLOCK,   /* a loop without MPI */
    DPERF_FINDING_COMPUTE, /* the time between two calls */
    DPERF_FINDING_KINDS
} dperf_finding_kind;

/* Something in the program, and the formulas that were found for it. */
typedef struct {
    dperf_finding_kind kind;
    size_t number; /* in the order in which they were found */
    char *where;
    uint32_t depth;         /* of the loops around a call */
    double share;           /* of the compute at the target */
    dperf_strings subjects; /* such as "bytes" */
    dperf_strings formulas; /* one for each subject */
} dperf_finding;

typedef struct {
    uint32_t ranks;
    uint64_t steps;
    dperf_strings target;  /* each NAME=VALUE */
    dperf_strings sources; /* the setting of each trace */
    char *grid;            /* such as "20 x 20", or NULL */
    bool is_sorted;        /* its steps come kind by kind, and not in the program's order */
    DPERF_ARRAY(dperf_finding) findings;

    /* The trace that was predicted from the others, or NULL, and how far off that was. */
    char *held_out;
    bool has_same_calls;
    double held_out_call_error;
    double held_out_byte_error;
    double held_out_compute_error;

    /* Relative standard errors, as the trace has them. */
    double compute_error;
    double message_error;
    dperf_strings warnings;
    dperf_strings notes;
} dperf_extrapolation;

/* Writes nothing on failure. Free the result in either case. */
bool dperf_extrapolate(const dperf_extrapolation_request *request, dperf_extrapolation *result, dperf_error *error);
void dperf_extrapolation_free(dperf_extrapolation *result);

#endif

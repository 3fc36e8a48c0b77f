/* Models of the functions that come without source: what each does to values, and what it costs. */
#ifndef DPERF_COMMON_COST_LIBRARY_H
#define DPERF_COMMON_COST_LIBRARY_H

#include "common/cost/walker.h"

typedef enum {
    DPERF_LIBRARY_PLAIN,
    DPERF_LIBRARY_PURE,
    DPERF_LIBRARY_EXIT, /* with its argument as the status */
    DPERF_LIBRARY_FAILURE,
    DPERF_LIBRARY_COMMUNICATION
} dperf_library_kind;

typedef struct dperf_library_function dperf_library_function;
typedef dperf_value dperf_library_model(dperf_walker *walker, const dperf_walker_call *call,
                                        const dperf_library_function *row);

struct dperf_library_function {
    const char *names; /* patterns for fnmatch, between spaces; NULL ends a table */
    dperf_library_model *run;
    dperf_library_kind kind;
    dperf_operation operation; /* a call costs so many times this; a pure one that costs 0 is an instruction */
    double times;
    int detail;
    double (*of_one)(double);
    double (*of_two)(double, double);
};

extern const dperf_library_function dperf_math_library[];
extern const dperf_library_function dperf_text_library[];

/* NULL for a function that has no model. */
const dperf_library_function *dperf_library_function_named(const char *name);

const dperf_library_function *dperf_model_called(const dperf_walker *walker, const dperf_instruction *call);

/* A function with neither source nor model. It may change whatever it is shown. */
dperf_value dperf_call_without_source(dperf_walker *walker, const dperf_walker_call *call);
/* A value that the call makes, and that is not known. */
dperf_value dperf_unknown_result(dperf_walker *walker, const dperf_walker_call *call);

/* Defines a model, whose parameters are `walker`, `call` and `row`. */
#define DPERF_MODEL(name)                                                                                              \
    static dperf_value name(__attribute__((unused)) dperf_walker *walker,                                              \
                            __attribute__((unused)) const dperf_walker_call *call,                                     \
                            __attribute__((unused)) const dperf_library_function *row)

#endif

/* The analysis as its users see it: which loops of a linked program may be shortened, and why not. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_VERDICTS_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_VERDICTS_H

#include "instrumenter/safety/program/program.h"
#include "instrumenter/safety/summary/hints.h"

typedef struct {
    dperf_place place;
    char *what; /* "is stored", "goes into MPI_Send" */
} dperf_link;

typedef struct {
    const dperf_source_loop *loop;
    bool shortened;
    bool irregular;         /* branches decide how much work its iterations do */
    bool follows_advice;    /* it would be shortened under the hints of the advice */
    bool varies;            /* what sets its work may change between its calls, unseen by its keys */
    bool calls_mathematics; /* such as pow, which takes another time for a NaN */
    dperf_reason reason;
    DPERF_ARRAY(dperf_link) chain; /* from the loop to the place that it would steer */
    char *explanation;
    char *hint; /* one that would change the verdict, or NULL */
} dperf_verdict;

/* A condition that a threshold run decides itself. */
typedef struct {
    const dperf_source_condition *condition;
    bool value;
    bool by_hint;                      /* rather than as a check that the full run passes */
    dperf_iteration_counts iterations; /* if there are any, the value turns when its loop has made as many */
} dperf_forced_condition;

/* A line whose calls may allocate an inert array: one whose content steers nothing, whatever it is. */
typedef struct {
    uint32_t context; /* the calls that led to its function; 0 for none */
    dperf_place place;
    bool is_inert;   /* all that it may allocate is so */
    uint32_t inside; /* the context in the function that it calls, or DPERF_NONE */
} dperf_allocating_line;

/* It borrows from the program. */
typedef struct {
    DPERF_ARRAY(dperf_verdict) loops; /* by file and line */
    DPERF_ARRAY(dperf_forced_condition) forced;
    DPERF_ARRAY(dperf_allocating_line) allocating_lines;
    dperf_strings hints;    /* those that the verdicts rest on */
    dperf_strings advice;   /* the fewest further hints that would free the loops of most weight */
    dperf_strings problems; /* files that were compiled as they are */
    dperf_strings unplaced; /* files whose loops may run at another speed than in the plain build */
    char *saved;            /* the bytes that it was read from, if so, and borrows its places from */
} dperf_verdicts;

/* Adds the program's own pragmas to `hints`. Fails on a hint that names nothing; `verdicts` must be freed either way.
 */
bool dperf_decide(const dperf_program *program, dperf_hints *hints, bool wants_advice, dperf_verdicts *verdicts,
                  dperf_error *error);
void dperf_verdicts_free(dperf_verdicts *verdicts);

#endif

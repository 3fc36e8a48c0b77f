/* The loops and conditions of a flat text, as Clang finds them. Positions are offsets in that text. */
#ifndef DPERF_INSTRUMENTER_C_SURVEY_H
#define DPERF_INSTRUMENTER_C_SURVEY_H

#ifdef __cplusplus
extern "C" {
#endif

#include "instrumenter/c/flat_text.h"

/* A variable that moves by a fixed step in each iteration. */
typedef struct {
    char *name;
    char *step; /* its size; NULL for 1 */
    bool descends;
    bool is_integer; /* rather than a pointer or an iterator */
} dperf_induction;

/* The parts of `for (setup; test; increment)`, where the test compares `tested` with `bound`. */
typedef struct {
    char *setup;
    char *test;
    char *increment;
    char *tested;
    char *bound;
    char *element;      /* of a range-based loop: the declaration that starts each iteration */
    bool is_inclusive;  /* <= or >= */
    bool steps_in_test; /* as in `i-- > 0` */
    bool has_fixed_step;
    bool declares_index;
    bool hides_work;                         /* two calls with the same keys may do different work */
    DPERF_ARRAY(dperf_induction) inductions; /* the tested one first */
    dperf_strings keys;   /* what else bounds the work in the loop, and can be worked out before it */
    dperf_strings inputs; /* the integers and pointers that it takes from the code before it */
} dperf_loop_header;

/* How a chunk of a loop's iterations is run. */
typedef enum {
    DPERF_CHUNKS_APART,    /* by a copy of its own, beside the loop as written */
    DPERF_CHUNKS_BY_COUNT, /* by the loop itself, which also ends when a count runs out */
    DPERF_CHUNKS_BY_BOUND  /* by the loop itself, with another bound */
} dperf_chunking;

typedef struct {
    uint32_t begin; /* with the pragmas that belong to it */
    uint32_t keyword;
    uint32_t body_begin;
    uint32_t body_end;
    uint32_t end;
    uint32_t parent; /* the rewritten loop around it, or DPERF_NONE */
    dperf_reason refusal;
    dperf_chunking chunking;
    bool is_innermost;
    bool has_unknown_calls;
    bool has_inside;      /* loops in its body, or in what that calls, may be sampled in its place */
    bool has_hooked_copy; /* with the hooks of the loops in its body */
    bool has_plain_copy;  /* without those */
    bool is_indivisible;  /* it has no copy for chunks */
    bool is_openmp;
    bool is_parallel;
    bool is_of_team; /* under `omp for`, whose threads are already running */
    bool is_call;    /* a statement that calls a kernel: all its text is its body, and `bound` counts its operations */
    dperf_loop_header header;
} dperf_loop_site;

typedef struct {
    uint32_t begin;
    uint32_t end;
    uint32_t forcible;   /* as in dperf_source_condition */
    uint32_t exits_loop; /* or DPERF_NONE */
    bool exits_when;
} dperf_condition_site;

/* A statement that changes private copies of some variables, which leaves the originals as they were. */
typedef struct {
    uint32_t begin; /* with its pragmas */
    uint32_t end;
    dperf_strings names;
} dperf_private_site;

/* A `#pragma dperf`, with the place that it speaks of. */
typedef struct {
    uint32_t place;
    char *words;
} dperf_pragma_site;

/* A function that must be inlined into every copy of a loop. */
typedef struct {
    uint32_t begin;
    bool says_inline;
} dperf_inlined_function;

/* Loops and conditions are in the order of the text, outer ones first. */
typedef struct {
    DPERF_ARRAY(dperf_loop_site) loops;
    DPERF_ARRAY(dperf_condition_site) conditions;
    DPERF_ARRAY(dperf_private_site) privates;
    DPERF_ARRAY(dperf_pragma_site) pragmas;
    DPERF_ARRAY(dperf_inlined_function) inlined;
    bool has_odd_members; /* as in a summary */
} dperf_survey;

/* These run Clang in this process, which saves the time that it takes to start. `words` are the flags and the file that
 * the command would get. Each fails with Clang's first error. */
bool dperf_clang_preprocess(const dperf_strings *words, const char *output, dperf_error *error);
bool dperf_clang_compile(const dperf_strings *words, const char *bitcode, dperf_error *error);
/* The file holds the flat text. The survey lasts until the process ends. */
bool dperf_survey_text(const dperf_flat_text *flat, const dperf_strings *words, dperf_survey *survey,
                       dperf_error *error);

#ifdef __cplusplus
}
#endif

#endif

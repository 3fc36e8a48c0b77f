/* Hints: what the user knows and the analysis cannot prove. docs/shortening.md gives their syntax. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SUMMARY_HINTS_H
#define DPERF_INSTRUMENTER_SAFETY_SUMMARY_HINTS_H

#include "instrumenter/safety/summary/summary.h"

typedef enum {
    DPERF_HINT_WHOLE,
    DPERF_HINT_SHORTEN,
    DPERF_HINT_ASSUME,
    DPERF_HINT_ITERATIONS,
    DPERF_HINT_STEADY
} dperf_hint_kind;

/* The iterations of a loop at each of its uses. The last holds for all further ones. */
typedef DPERF_ARRAY(uint64_t) dperf_iteration_counts;

typedef struct {
    dperf_hint_kind kind;
    char *file; /* the whole path, or its last parts */
    uint32_t line;
    bool value;
    char *origin; /* where it was given, for messages */
    dperf_iteration_counts iterations;
} dperf_hint;

typedef DPERF_ARRAY(dperf_hint) dperf_hints;

/* Adds the hint in one line of text. A blank line or a comment adds none. */
bool dperf_hints_parse(dperf_hints *hints, const char *text, const char *origin, dperf_error *error);
bool dperf_hints_read(dperf_hints *hints, const char *path, dperf_error *error);
void dperf_hints_copy(dperf_hints *hints, const dperf_hints *others);
void dperf_hints_free(dperf_hints *hints);

bool dperf_hint_applies(const dperf_hint *hint, dperf_place place);
/* The hint as a line of a hint file. */
char *dperf_hint_text(const dperf_hint *hint);

#endif

/* Decides the conditions that a plan names, or counts the iterations of the loops that they end. */
#ifndef DPERF_RUNTIME_SAMPLER_FORCING_H
#define DPERF_RUNTIME_SAMPLER_FORCING_H

#include "common/base/bytes.h"
#include "common/protocol/hooks.h"

typedef struct {
    bool value;
    bool by_hint;
    DPERF_ARRAY(uint64_t) iterations; /* at each use of its loop; the last holds from then on */
    char *counted_place;              /* not empty if it is left to the program */
} dperf_forcing;

/* Of one rank. A condition in a header has a record in each file, and those share this. */
typedef struct {
    const dperf_forcing *forcing;
    const struct dperf_condition *last;
    size_t count;
    DPERF_ARRAY(uint64_t) iterations; /* if counted: of all uses but the last */
    bool is_too_long;                 /* to be told */
} dperf_loop_uses;

/* A self-check is forced while `*checks_are_armed` is set, and always if that is NULL. */
void dperf_force(struct dperf_condition *record, const dperf_forcing *forcing, dperf_loop_uses *uses,
                 const volatile int *checks_are_armed);

/* Adds the hint that the counts would make, for each loop that was counted. */
void dperf_tell_iterations(dperf_loop_uses *uses, size_t count, dperf_strings *warnings);

#endif

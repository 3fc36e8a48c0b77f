/* What a rank measured of its shortened loops. The predictor prices skipped work from it. */
#ifndef DPERF_COMMON_TRACE_EVENTS_BLOCKS_H
#define DPERF_COMMON_TRACE_EVENTS_BLOCKS_H

#include "common/base/memory.h"

#include <stdint.h>

typedef struct {
    uint64_t loop_id; /* as `dperf loops` shows it */
    char *file;
    uint32_t line;
    uint32_t shortened; /* 0 for a loop that had to run in full and was only timed */
    char *reason;       /* why not, or NULL */
    uint64_t calls;
    uint64_t iterations;     /* that a full run makes */
    uint64_t iterations_run; /* that were made */
    uint64_t run_ns;         /* spent on those */
    double relative_error;   /* standard error of the time of all its skipped work, over that time */
    double bytes;            /* that a full run moves to or from main memory, by the pages that it touches; 0 if few */
    uint32_t weighed;        /* 0 for a loop too brief for `bytes` to be measured */
} dperf_block;

/* The cost of one unit of skipped work: an iteration or a whole call, over a stretch of the run. */
typedef struct {
    uint32_t block;
    double ns_per_unit;
} dperf_estimate;

/* In model mode: the time that one kind of operation accounts for, and the cost at which it was priced. */
typedef struct {
    char *operation; /* as common/probes/operations.def names it */
    double ns;
    double cost_ns;
} dperf_operation_charge;

typedef struct {
    DPERF_ARRAY(dperf_block) blocks;
    DPERF_ARRAY(dperf_estimate) estimates;
    DPERF_ARRAY(dperf_operation_charge) charges;
} dperf_block_table;

#endif

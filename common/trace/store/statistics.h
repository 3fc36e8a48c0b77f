/* Totals of a trace over all its ranks, found without walking the steps. */
#ifndef DPERF_COMMON_TRACE_STORE_STATISTICS_H
#define DPERF_COMMON_TRACE_STORE_STATISTICS_H

#include "common/trace/store/reader.h"

/* Counts stop at UINT64_MAX. */
typedef struct {
    uint64_t count;
    uint64_t bytes; /* sent */
} dperf_call_total;

typedef struct {
    uint64_t loop_id;
    const char *file;
    uint32_t line;
    bool shortened;
    uint64_t calls;
    uint64_t iterations;
    uint64_t iterations_run;
    double ns; /* of a full run */
    double run_ns;
} dperf_block_total;

typedef struct {
    const char *name;
    uint64_t total;
} dperf_counter_total;

/* Points into the trace. */
typedef struct {
    uint32_t hosts;
    uint64_t steps;
    double compute_ns; /* run or skipped */
    double skipped_ns;
    double least_compute_ns; /* of one rank */
    double most_compute_ns;
    double call_ns;
    dperf_call_total calls[DPERF_CALL_COUNT];
    DPERF_ARRAY(dperf_block_total) blocks; /* the costliest first */
    DPERF_ARRAY(dperf_counter_total) counters;
    dperf_strings warnings; /* of the run and its ranks, each once */
} dperf_statistics;

dperf_statistics dperf_gather_statistics(const dperf_trace *trace);
void dperf_statistics_free(dperf_statistics *statistics);

#endif

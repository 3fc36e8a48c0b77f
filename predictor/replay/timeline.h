/* The predicted run step by step, in a file that the replayer writes and reports and exports read. */
#ifndef DPERF_PREDICTOR_REPLAY_TIMELINE_H
#define DPERF_PREDICTOR_REPLAY_TIMELINE_H

#include "common/base/error.h"

#include <stdint.h>
#include <stdio.h>

/* One step of the trace, in seconds since the ranks left MPI_Init. The rank computes from `start` to `call_start`,
 * waits for a partner until `wait_end`, and spends the rest on the transfer, or on a call's measured time. */
typedef struct {
    uint32_t rank;
    uint32_t late_rank; /* the partner that it waited for, if wait_end > call_start */
    uint64_t step;      /* index in the rank's steps */
    uint64_t late_step; /* the step of that partner whose call began at wait_end */
    double start;
    double call_start;
    double wait_end;
    double end;
    double measured; /* the last part of the call, which is its recorded time and not a transfer */
} dperf_span;

/* The file serves one command on one machine, and is not meant to be kept. */
FILE *dperf_timeline_create(const char *path, dperf_error *error);
void dperf_timeline_append(FILE *timeline, const dperf_span *span);
bool dperf_timeline_finish(FILE *timeline, dperf_error *error);

/* Visits every step of every rank, in the order of their ends. */
typedef void dperf_span_visitor(void *context, const dperf_span *span);
bool dperf_timeline_read(const char *path, dperf_span_visitor *visit, void *context, dperf_error *error);

#endif

/* A rank's compute in a problem of another size. */
#ifndef DPERF_PREDICTOR_COMPUTE_RESIZING_H
#define DPERF_PREDICTOR_COMPUTE_RESIZING_H

#include "common/trace/store/reader.h"

typedef struct {
    dperf_rank_info info; /* for the new trace; it points into the old one, and is not freed */
    /* By how much the same amount of work is slower on the recording node, as its data leaves or enters the caches. */
    double slowdown;
    double stretch_slowdowns[DPERF_MAX_SIGNATURES + 1]; /* the same by dperf_timing's `signature` */
} dperf_resized_rank;

/* `memory_factor` is the rank's memory in the new problem over that in the trace. A trace without signatures gives 1.
 */
dperf_resized_rank dperf_resize_rank(const dperf_trace *trace, uint32_t rank, double memory_factor);

#endif

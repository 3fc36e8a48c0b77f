/* What limits a run's compute: as a whole, and in each of its costly stretches and loops. */
#ifndef DPERF_PREDICTOR_COMPUTE_LIMITS_H
#define DPERF_PREDICTOR_COMPUTE_LIMITS_H

#include "common/base/hash.h"
#include "common/trace/store/metadata.h"
#include "predictor/compute/pricing.h"

/* It points into the trace. */
typedef struct {
    uint32_t rank;                  /* the first that has it */
    const dperf_signature *stretch; /* one of these two is NULL */
    const dperf_block *loop;
    dperf_work_price price;
    double io;
} dperf_costly_part;

/* Once finished, seconds are means over the ranks. All zero is empty. */
typedef struct {
    dperf_work_price price;
    double io;
    DPERF_ARRAY(dperf_costly_part) parts; /* the costliest first; a loop lies inside a stretch */
    dperf_map part_numbers;
} dperf_limits;

void dperf_limits_add_stretch(dperf_limits *limits, const dperf_rank_info *info, uint32_t rank,
                              const dperf_signature *stretch, dperf_work_price price, double io);
void dperf_limits_add_loops(dperf_limits *limits, const dperf_rank_info *info, uint32_t rank,
                            const dperf_seat *recorded, const dperf_seat *seat, double slowdown);
/* Keeps the parts that have a twentieth of the compute. */
void dperf_limits_finish(dperf_limits *limits, uint32_t ranks);
void dperf_limits_free(dperf_limits *limits);

#endif

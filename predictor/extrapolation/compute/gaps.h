/* The compute between two calls, over all the times that the one follows the other. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_GAPS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COMPUTE_GAPS_H

#include "predictor/extrapolation/compute/work.h"

/* Ranks that may have work of their own, which need not scale as that of the others does. */
typedef enum {
    DPERF_ORDINARY_RANKS,
    DPERF_FIRST_RANK,
    DPERF_LAST_RANK
} dperf_rank_group;

typedef struct {
    uint32_t from; /* sites */
    uint32_t to;
    bool was_root; /* of the call before */
    bool is_root;
    bool is_in_call; /* the time is that of a call which keeps its recorded time */
    dperf_rank_group group;
    uint32_t part; /* 1 + a loop whose time the traces keep apart, or 0 for all the rest */
} dperf_gap_name;

typedef struct {
    dperf_gap_name name;
    dperf_history times;
    uint32_t block; /* 1 + the loop that takes most of it, or 0 */
    dperf_work work;
    uint32_t next_part; /* 1 + the number of the next gap between the same calls, or 0 */
    double weight;      /* its time on a rank that has it, in the nearest recording that does */
} dperf_gap;

typedef struct {
    const dperf_outline *outline;
    DPERF_ARRAY(dperf_gap) gaps; /* the heaviest first */
    dperf_map by_name;
    dperf_block_models blocks;
} dperf_compute_model;

dperf_compute_model dperf_gather_gaps(const dperf_outline *outline);
void dperf_compute_model_free(dperf_compute_model *model);

/* Of the recordings that have the gap, the nearest to the target. */
uint32_t dperf_gap_source(const dperf_trace_study *study, const dperf_gap *gap);

/* The number of its first part. Where no recording has the gap, that of the most like it. */
uint32_t dperf_find_gap(dperf_compute_model *model, dperf_gap_name name);

/* Such as "between MPI_Wait at a.c:4 and MPI_Send at a.c:9". The caller frees it. */
char *dperf_gap_text(const dperf_compute_model *model, const dperf_gap *gap);

#endif

/* How long each step of a rank takes: as recorded, or as a replay found.
 *
 * A replay may jump over repeats. Those steps get the mean waiting and transfer of like steps that were simulated,
 * scaled so that the rank's totals are the prediction's. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_PACE_H
#define DPERF_PREDICTOR_REPORT_PROFILE_PACE_H

#include "common/trace/store/reader.h"
#include "predictor/replay/timeline.h"
#include "predictor/report/profile/tally.h"

/* A simulated step. A profile fills in the last three fields. */
typedef struct {
    uint64_t step;
    uint64_t late_step;
    dperf_times times;
    uint32_t late_rank;
    uint32_t site;
    uint32_t call;  /* 1 + index in the profile's calls, or 0 outside the chosen region */
    uint32_t block; /* likewise in its blocks */
} dperf_replayed_step;

typedef DPERF_ARRAY(dperf_replayed_step) dperf_replayed_steps;

/* By their index, for qsort and bsearch. */
int dperf_compare_replayed_steps(const void *left, const void *right);

/* A rank that finishes early waits in MPI_Finalize for the last, so every rank's total is the predicted time. */
typedef struct {
    uint32_t ranks;
    uint32_t last_rank;
    dperf_times *totals;         /* of each rank */
    dperf_replayed_steps *steps; /* of each rank, in order */
    bool has_jumps;
} dperf_replayed;

dperf_replayed dperf_replayed_new(const dperf_outcome *outcome);
/* A dperf_span_visitor whose context is a dperf_replayed. After the last span, call dperf_replayed_close. */
void dperf_replayed_add(void *context, const dperf_span *span);
void dperf_replayed_close(dperf_replayed *replayed, const dperf_outcome *outcome);
void dperf_replayed_free(dperf_replayed *replayed);

/* What lies between leaving MPI_Init and entering MPI_Finalize, of one step and of all of a rank's. */
dperf_totals dperf_timed_part(const dperf_rank_info *rank, const dperf_step *step);
dperf_totals dperf_timed_totals(const dperf_trace *trace, uint32_t rank);

/* In seconds, with all time in MPI as transfer. */
dperf_times dperf_recorded_times(dperf_totals totals);

typedef struct {
    const dperf_rank_info *info;
    dperf_replayed_steps *steps; /* NULL for the recorded run */
    size_t next;
    double slowdown;
    dperf_tally alike;    /* the times of one jumped step of each kind */
    dperf_times leftover; /* that no simulated step explains, for each jumped one */
} dperf_pace;

/* `replayed` is NULL for the recorded run. */
dperf_pace dperf_pace_new(const dperf_trace *trace, uint32_t rank, const dperf_replayed *replayed);
void dperf_pace_free(dperf_pace *pace);

/* Takes the rank's steps in order. `simulated` is set to the replay's step, or to NULL. */
dperf_times dperf_pace_step(dperf_pace *pace, const dperf_step *step, uint64_t index, dperf_replayed_step **simulated);

#endif

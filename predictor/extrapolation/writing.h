/* Unfolding the target's calls, with their compute, into the ranks of a trace. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_WRITING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_WRITING_H

#include "common/trace/store/writer.h"
#include "predictor/extrapolation/compute/gaps.h"
#include "predictor/extrapolation/unfolding/unfolding.h"

typedef struct {
    dperf_unfolded unfolded;
    double *gap_ns; /* the most that any rank spends in each gap; the caller frees it */
} dperf_written;

/* The model is fitted for the study's target. */
bool dperf_write_ranks(dperf_compute_model *model, dperf_merger *merger, dperf_written *written, dperf_error *error);

#endif

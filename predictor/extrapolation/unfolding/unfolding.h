/* Running an outline at some setting, which gives each rank's calls. Whatever does not fit together is an error. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_UNFOLDING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_UNFOLDING_UNFOLDING_H

#include "common/base/progress.h"
#include "predictor/extrapolation/outline/outline.h"

/* Each call is made in turn, so this many take minutes. Long runs are unfolded short, and then lengthened. */
#define DPERF_MOST_UNFOLDED_STEPS 5e8

typedef struct {
    dperf_event event;
    uint32_t site; /* in the catalogue */
    bool is_root;
    uint64_t position; /* among the rank's calls */
    uint64_t count;    /* of those */
} dperf_unfolded_call;

typedef struct {
    void *context;
    void (*begin_rank)(void *context, uint32_t rank);
    void (*take)(void *context, const dperf_unfolded_call *call);
    bool (*end_rank)(void *context, dperf_error *error);
    dperf_progress *progress; /* or NULL */
} dperf_call_sink;

typedef struct {
    uint64_t steps;
    bool leaves_messages; /* some are never received, as real programs may do too */
    uint32_t site;        /* that sends one of them */
} dperf_unfolded;

/* Aims the outline's histories at the setting. The ranks come in order. */
bool dperf_unfold(const dperf_outline *outline, const dperf_setting *setting, const dperf_call_sink *sink,
                  dperf_unfolded *result, dperf_error *error);

#endif

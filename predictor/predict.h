/* Predicting a trace on a scenario: the room's front door. */
#ifndef DPERF_PREDICTOR_PREDICT_H
#define DPERF_PREDICTOR_PREDICT_H

#include "predictor/interval.h"

typedef struct {
    const dperf_trace *trace;
    const char *trace_path; /* the replayer opens it again */
    const dperf_scenario *scenario;
    const char
        *timeline; /* a scratch file for predictor/replay/timeline.h, or NULL; with one, every step is simulated */
    bool shows_progress;    /* on stderr, if that is a terminal */
    bool timeline_may_jump; /* the timeline may lack the steps, and the time, of repeats that were not simulated */
} dperf_question;

typedef enum {
    DPERF_LIMIT_CORE,
    DPERF_LIMIT_CACHE,
    DPERF_LIMIT_MEMORY,
    DPERF_LIMIT_NETWORK,
    DPERF_LIMIT_WAITING,
    DPERF_LIMIT_IO,
    DPERF_LIMIT_COUNT
} dperf_limit;

/* Such as "memory". */
const char *dperf_limit_name(dperf_limit limit);

typedef struct {
    double seconds;
    dperf_interval interval;
    dperf_outcome outcome; /* the times of each rank */
    dperf_times mean;      /* over the ranks */
    dperf_strings hosts;   /* of each rank */
    uint32_t nodes;
    uint32_t threads;                     /* of each rank */
    double limited_by[DPERF_LIMIT_COUNT]; /* shares of the mean time, which add up to 1 */
    dperf_limits limits;                  /* of its compute; this points into the trace */
    bool is_other_design;                 /* than that of the recording's cores */
    double slowdown;                      /* of the first rank's compute */
    double estimated_fraction;            /* of all compute, that was not run */
    dperf_strings warnings;
} dperf_prediction;

/* On failure there is nothing to free. */
bool dperf_predict(const dperf_question *question, dperf_prediction *prediction, dperf_error *error);
void dperf_prediction_free(dperf_prediction *prediction);

/* Whether SimGrid takes the scenario for so many ranks: worth knowing before a long recording. */
bool dperf_check_scenario(const dperf_scenario *scenario, uint32_t ranks, dperf_error *error);

#endif

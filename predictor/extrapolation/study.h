/* The recordings that an extrapolation starts from and the run that it aims at, checked against each other. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STUDY_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STUDY_H

#include "predictor/extrapolation/recording.h"

typedef struct {
    DPERF_ARRAY(dperf_recording) recordings;
    dperf_catalogue catalogue;
    dperf_design design;
    dperf_setting target;
    DPERF_ARRAY(int64_t) totals; /* numbers that all the runs were given, one of which may be the problem's size */
    uint32_t quickest_probe;     /* of any rank; 0 without probes */
    double steps;                /* of all ranks of all recordings */
    dperf_strings warnings;
    dperf_strings undeclared; /* more of them, of arguments that differ for no known reason */
} dperf_trace_study;

/* A set of recordings, by their numbers. */
typedef uint64_t dperf_run_set;

static inline bool dperf_has_run(dperf_run_set runs, size_t run)
{
    return runs >> run & 1;
}

/* Each target is NAME=VALUE. The paths must outlive the study. Free it in either case. Opening reads no steps. */
bool dperf_trace_study_open(dperf_trace_study *study, const dperf_strings *paths, const dperf_strings *targets,
                            dperf_error *error);
/* Finds which values vary by themselves, and whether the recordings say enough of them. */
bool dperf_trace_study_design(dperf_trace_study *study, dperf_error *error);
/* Reads the steps, for formulas. */
bool dperf_trace_study_load(dperf_trace_study *study, dperf_error *error);
void dperf_trace_study_free(dperf_trace_study *study);

/* Of a set that is not empty. */
uint32_t dperf_nearest_run(const dperf_trace_study *study, dperf_run_set runs, const dperf_setting *setting);

/* Whether the text is NAME=NUMBER, and for the ranks a number that a trace can have. */
bool dperf_check_target(const char *target, dperf_error *error);

#endif

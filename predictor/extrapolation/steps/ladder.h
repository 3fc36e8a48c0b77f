/* Finding, among the recordings of a study, those that differ only in their length. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LADDER_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LADDER_H

#include "predictor/extrapolation/steps/lengthening.h"
#include "predictor/extrapolation/study.h"

typedef struct {
    dperf_ladder ladder;
    size_t which; /* of the study's values */
    const dperf_recording *longest;
} dperf_found_ladder;

/* One that the target goes beyond. Free it in either case. */
bool dperf_find_ladder(const dperf_trace_study *study, dperf_found_ladder *found);
void dperf_found_ladder_free(dperf_found_ladder *found);

/* Predicts the longest run from the others, where they are enough, and gives the result its errors. */
void dperf_hold_out_longest(const dperf_found_ladder *found, dperf_extrapolation *result);

/* What some runs say of the next that should be made. */
typedef struct {
    bool is_length; /* the value sets how long the run goes on, and not how large it is */
    double steps;   /* in the longest run; 0 if its loop could not be found */
    double share;   /* of the target's steps, that the longest run saw */
    double drift;   /* the relative standard error that longer runs would narrow */
    double typical; /* see dperf_typical_value */
} dperf_ladder_verdict;

/* The traces differ only in the value that `target` gives as NAME=VALUE. */
bool dperf_judge_ladder(const dperf_strings *traces, const char *target, double most_typical,
                        dperf_ladder_verdict *verdict, dperf_error *error);

#endif

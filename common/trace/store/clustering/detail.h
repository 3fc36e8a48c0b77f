/* How much of the noise a clustered series keeps. All ranks must keep the same steps, and none can tell alone what its
 * errors do to a prediction. So each offers its series in several forms, and the merger takes one form from all. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_DETAIL_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_DETAIL_H

#include <stdbool.h>
#include <stdint.h>

/* From the smallest to the largest. */
typedef enum {
    DPERF_FORM_THRIFTY,
    DPERF_FORM_USUAL,
    DPERF_FORM_DRIFTING,
    DPERF_FORM_LONGER,
    DPERF_FORM_LONGER_DRIFTING,
    DPERF_FORM_LONG,
    DPERF_FORM_WHOLE, /* every value that the summaries hold */
    DPERF_FORM_COUNT
} dperf_form;

typedef struct {
    double length; /* multiplies that of the pattern */
    double slack;  /* multiplies what counts as negligible */
    /* Levels follow even slight changes, and the pattern is left as it was sampled. This suits slowdowns that ranks
     * share, which are paid twice when one rank makes them a level and another leaves them in its pattern. */
    bool drifting;
} dperf_detail;

dperf_detail dperf_form_detail(dperf_form form, uint32_t ranks);

/* Whether a rank that has `noise` as a share of its time offers a form besides the usual one. */
bool dperf_form_is_offered(dperf_form form, uint32_t ranks, uint64_t steps, double noise);

/* The form for a run that cannot be rehearsed, by the mean noise of its ranks. */
dperf_form dperf_form_for_noise(double noise);

#endif

/* One run as a report shows it: the recorded one, or a prediction with the further replays that explain it. */
#ifndef DPERF_PREDICTOR_REPORT_VIEW_H
#define DPERF_PREDICTOR_REPORT_VIEW_H

#include "predictor/report/profile/profile.h"

/* The predicted time with one figure of the platform changed. */
typedef struct {
    const char *key; /* as --set has it */
    double halved;
    double doubled;
} dperf_view_sensitivity;

typedef struct {
    dperf_profile profile;
    dperf_strings hosts; /* of each rank; "" when not known */
    dperf_strings warnings;

    /* Of a prediction. */
    char *platform; /* with its settings; NULL for the recorded run */
    double low;
    double high;
    char *description;      /* what the platform says of itself, or NULL */
    const char *main_error; /* what widens the interval most */
    double slowdown;
    double ideal_seconds; /* on a network that takes no time; NAN if that was not replayed */
    DPERF_ARRAY(dperf_view_sensitivity) sensitivities;
} dperf_view;

/* False for a trace, such as a time-independent one, that has calls but not their times: it has no run to show. */
bool dperf_has_recorded_times(const dperf_trace *trace);

dperf_view dperf_view_recording(const dperf_trace *trace, const dperf_profile_options *options);
void dperf_view_free(dperf_view *view);

uint32_t dperf_view_host_count(const dperf_view *view);
/* Whether the view is of the recorded run and has compute that a shortened loop left out. */
bool dperf_view_is_extrapolated(const dperf_view *view);

/* The factors of the POP method, each from 0 to 1, or NAN where the view does not give it. */
typedef struct {
    double parallel; /* load_balance * communication */
    double load_balance;
    double communication; /* serialisation * transfer */
    double serialisation;
    double transfer;
} dperf_efficiency;

dperf_efficiency dperf_view_efficiency(const dperf_view *view);

#endif

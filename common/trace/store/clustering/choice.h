/* Chooses the form in which a run's series are stored, by rehearsing the run in each. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_CHOICE_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_CHOICE_H

#include "common/trace/store/clustering/detail.h"
#include "common/trace/store/reader.h"

typedef struct {
    dperf_form form;
    uint32_t gain; /* in DPERF_UNIT_GAIN */
} dperf_form_choice;

typedef struct {
    bool is_offered[DPERF_FORM_COUNT];
    uint32_t ranks;
    double noise; /* the mean over the ranks of its share in their time */
    /* Gives the trace that a choice makes, or NULL if that is too large. NULL itself for an incomplete run. */
    dperf_trace *(*open)(void *context, dperf_form_choice choice);
    void *context;
} dperf_form_offers;

/* The smallest form that takes as long as the fullest one. A short pattern errs by chance in how long ranks wait for
 * each other, so its noise is turned up or down until it does. */
dperf_form_choice dperf_choose_form(const dperf_form_offers *offers);

#endif

#include "common/trace/store/clustering/detail.h"

#include <math.h>

#define NOISE_TO_OFFER 0.01
#define NOISE_FOR_LONG_FORM 0.15
/* Over all ranks; one rehearsal of so many takes about a second. */
#define MOST_REHEARSED_STEPS 1e7
/* The sampling errors of more ranks even out, so each needs a shorter pattern, and of fewer a longer one. */
#define USUAL_RANKS 16.0

static double slack_of(dperf_form form, uint32_t ranks)
{
    if (form == DPERF_FORM_WHOLE) {
        /* What is negligible to one rank may add up over all, when each is late at other steps. */
        return fmin(1, 4.0 / ranks);
    }
    return form == DPERF_FORM_THRIFTY ? pow(fmin(ranks / USUAL_RANKS, 4), 1.5) : 1;
}

dperf_detail dperf_form_detail(dperf_form form, uint32_t ranks)
{
    static const double lengths[DPERF_FORM_COUNT] = {
        [DPERF_FORM_THRIFTY] = 1,         [DPERF_FORM_USUAL] = 1, [DPERF_FORM_DRIFTING] = 1, [DPERF_FORM_LONGER] = 1.5,
        [DPERF_FORM_LONGER_DRIFTING] = 2, [DPERF_FORM_LONG] = 5,  [DPERF_FORM_WHOLE] = 1e6};
    return (dperf_detail){.length = lengths[form] * fmax(0.5, fmin(2, sqrt(USUAL_RANKS / ranks))),
                          .slack = slack_of(form, ranks),
                          .drifting = form == DPERF_FORM_DRIFTING || form == DPERF_FORM_LONGER_DRIFTING};
}

bool dperf_form_is_offered(dperf_form form, uint32_t ranks, uint64_t steps, double noise)
{
    if (noise < NOISE_TO_OFFER || ranks == 1 || (form == DPERF_FORM_THRIFTY && ranks <= USUAL_RANKS)) {
        return false;
    }
    return form == DPERF_FORM_LONG || (double)steps * ranks <= MOST_REHEARSED_STEPS;
}

dperf_form dperf_form_for_noise(double noise)
{
    return noise >= NOISE_FOR_LONG_FORM ? DPERF_FORM_LONG : DPERF_FORM_USUAL;
}

/* From short runs to a long one: the front door of steps/.
 *
 * loops.h cuts the longest run into turns, clock.h says how many more steps the target has, future.h which turns those
 * bring, and script.h lays them out. Nothing here takes longer for a longer target. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LENGTHENING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_LENGTHENING_H

#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/steps/script.h"

typedef struct {
    const dperf_ladder *ladder;
    dperf_script script; /* of the longest run, at the target */
    dperf_map growing;   /* sites */
    dperf_future *futures;
    const dperf_future *main; /* of the loop that adds most */
    dperf_step_clock clock;   /* of that loop */
    dperf_load *before;       /* each of its cuts, as they were recorded */

    /* Relative standard errors. */
    double compute_error;
    double message_error;
    double drift;   /* their part that longer runs would narrow */
    char *drifting; /* what most of that is due to, or NULL */
} dperf_lengthening;

/* `copies` is as for dperf_write_script. Free the result in either case. */
bool dperf_lengthen(const dperf_ladder *ladder, double copies, dperf_lengthening *result, dperf_error *error);
void dperf_lengthening_free(dperf_lengthening *lengthening);

/* Fails if the bounds on the run are too far apart to be of use. */
bool dperf_check_settled(const dperf_lengthening *lengthening, dperf_error *error);
/* Adds what it found, and its warnings. */
void dperf_describe_lengthening(const dperf_lengthening *lengthening, dperf_extrapolation *result);

/* The least value at which a run shows each kind of turn as often as the long run has it, or as near to that as a run
 * of `most` can. */
double dperf_typical_value(const dperf_lengthening *lengthening, double most);

/* Lengthens a run with other ranks or sizes, which was made with `value` and is too short to be tested itself. `script`
 * has its course. */
bool dperf_lengthen_alike(const dperf_lengthening *like, double value, double copies, dperf_script *script,
                          dperf_error *error);

/* The script of a run at its own length. `script` has its course. */
void dperf_keep_length(const dperf_map *looped_sites, double copies, dperf_script *script);

#endif

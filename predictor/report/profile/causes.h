/* Why a replayed run takes its time: who waited for whom, and the chain of steps that sets its length. Both work on a
 * profile whose steps have been walked. Where the replay jumped, a simulated step also stands for its repeats. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_CAUSES_H
#define DPERF_PREDICTOR_REPORT_PROFILE_CAUSES_H

#include "predictor/report/profile/profile.h"

/* Fills in profile->waits. */
void dperf_blame_waits(dperf_profile *profile, const dperf_replayed *replayed);

/* Fills in `critical` of the profile's calls and blocks. */
void dperf_follow_critical_path(dperf_profile *profile, const dperf_replayed *replayed);

#endif

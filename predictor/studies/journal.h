/* The folder in which a sweep keeps each point as soon as it has it. Processes on any node that sees the folder share
 * the work through it, and the same sweep resumes from it. A point's file is locked while it is being predicted, so a
 * process that dies leaves nothing claimed. */
#ifndef DPERF_PREDICTOR_STUDIES_JOURNAL_H
#define DPERF_PREDICTOR_STUDIES_JOURNAL_H

#include "predictor/studies/sweep.h"

/* The folder's name, which changes with the trace, the platforms, the hostfile and the settings. Fails for a platform
 * or hostfile that cannot be read. The caller frees it. */
char *dperf_journal_name(const dperf_sweep *sweep, dperf_error *error);

/* Predicts and keeps a point, unless another process has it, or has tried it. */
void dperf_journal_contribute(const char *folder, const dperf_sweep *sweep, size_t point);

/* Waits for whoever is at the point, and predicts it if it is then still missing, or has failed. */
dperf_point dperf_journal_collect(const char *folder, const dperf_sweep *sweep, size_t point);

/* How many points have a file that is not empty. */
size_t dperf_journal_count(const char *folder, const dperf_sweep *sweep);

#endif

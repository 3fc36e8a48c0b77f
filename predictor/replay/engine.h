/* Runs the replayer. SimGrid aborts on bad input and can run only once in a process, so each replay is a child. */
#ifndef DPERF_PREDICTOR_REPLAY_ENGINE_H
#define DPERF_PREDICTOR_REPLAY_ENGINE_H

#include "predictor/platform/machine.h"
#include "predictor/replay/job.h"

/* False when the replayer gave no outcome. A replay that found a fault in the trace gives one, with `failure` set.
 * A job without ranks only loads the platform. */
bool dperf_run_replayer(const dperf_machine *machine, const dperf_replay_job *job, bool shows_progress,
                        dperf_outcome *outcome, dperf_error *error);

#endif

/* How a rank gets into the isolation of its run, on whatever host it starts. */
#ifndef DPERF_RUNTIME_ISOLATION_ENTRANCE_H
#define DPERF_RUNTIME_ISOLATION_ENTRANCE_H

#include "common/base/error.h"

/* One of these is among the settings of an isolated run. */
#define DPERF_ENV_COPY "DPERF_COPY"       /* the root of its private copy */
#define DPERF_ENV_OVERLAY "DPERF_OVERLAY" /* its launcher was started under an overlay */
#define DPERF_RESTRICTED_OVERLAY "restricted"

/* Whether this process is in the isolation already, or its run has none. */
bool dperf_is_isolated(const char *run_folder);

/* May return in a child process, as dperf_fence_enter does. The rank must not run after a failure. */
bool dperf_enter_isolation(const char *run_folder, dperf_error *error);

#endif

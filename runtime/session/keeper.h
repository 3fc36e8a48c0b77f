/* A process between dperf and a launcher, so that nothing of a job outlives dperf, however that ends. */
#ifndef DPERF_RUNTIME_SESSION_KEEPER_H
#define DPERF_RUNTIME_SESSION_KEEPER_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Makes the keeper kill the whole job at once. SIGTERM is passed on to the launcher instead. */
#define DPERF_END_JOB_SIGNAL SIGUSR1

/* As fork: gives 0 in the process that is to become the launcher, and the keeper's id in the caller. The keeper exits
 * with the launcher's status as a shell gives it. It first ends what the launcher left running, unless that succeeded
 * and `spares_survivors` is set. Both close `callers_file`, unless it is -1. */
pid_t dperf_fork_kept(bool spares_survivors, int callers_file);

#endif

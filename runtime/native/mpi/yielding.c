#include "runtime/native/mpi/yielding.h"

#include "runtime/mpi/wrapper.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

enum {
    IDLE_TURNS_PER_YIELD = 32,
    LONGEST_POLL_US = 1000,
    POLL_US_PER_RANK = 1000
};

static bool is_yielding;

void dperf_yield_when_idle(void)
{
    is_yielding = true;
    /* Open MPI does this unasked when it has more ranks than slots, but knows nothing of affinity masks and quotas. */
    static const char setter[] = "opal_progress_set_yield_when_idle";
    if (dlsym(RTLD_NEXT, setter) && !getenv("OMPI_MCA_mpi_yield_when_idle")) {
        ((bool (*)(bool))dperf_find_next(setter, NULL))(true);
    }
}

#ifdef OPEN_MPI
/* While ranks start and end, each one that waits wakes every 0.1 ms to look. Hundreds of them leave the others no time,
 * so they sleep longer the more of them share a core. */
DPERF_INTERPOSER int usleep(useconds_t microseconds) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    DECLARE_NEXT(usleep, usleep);
    if (dperf_thread_is_inside && microseconds <= LONGEST_POLL_US && !dperf_recorder_is_running()) {
        static atomic_long cores;
        cores = cores ? cores : sysconf(_SC_NPROCESSORS_ONLN);
        const char *const ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
        const long ranks_per_core = ranks ? strtol(ranks, NULL, 10) / cores : 1;
        microseconds += ranks_per_core > 1 ? (useconds_t)ranks_per_core * POLL_US_PER_RANK : 0;
    }
    return next(microseconds);
}
#endif

#ifdef MPICH
/* MPICH over UCX has no setting for it, and spins on this function, which returns how much it did. */
DPERF_INTERPOSER unsigned ucp_worker_progress(void *worker);
unsigned ucp_worker_progress(void *worker)
{
    static DPERF_THREAD_LOCAL unsigned idle_turns;
    DECLARE_NEXT(ucp_worker_progress, ucp_worker_progress);
    const unsigned done = next(worker);
    if (is_yielding && done == 0 && ++idle_turns % IDLE_TURNS_PER_YIELD == 0) {
        sched_yield();
    }
    return done;
}
#endif

#include "runtime/native/mpi/yielding.h"

#include "runtime/mpi/wrapper.h"

#include <dlfcn.h>
#include <sched.h>

enum {
    IDLE_TURNS_PER_YIELD = 32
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

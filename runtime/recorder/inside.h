/* Whether a thread is at work for MPI or for the recorder, rather than for the program. */
#ifndef DPERF_RUNTIME_RECORDER_INSIDE_H
#define DPERF_RUNTIME_RECORDER_INSIDE_H

#include <stdbool.h>

#ifdef DPERF_SMPI
/* All ranks share one thread, and runtime/smpi/ranks.h gives each its own of the variables that are marked so. */
#define DPERF_RANK_LOCAL __attribute__((section("dperf_rank")))
#define DPERF_THREAD_LOCAL DPERF_RANK_LOCAL
#else
#define DPERF_RANK_LOCAL
/* The runtime is always preloaded, so it may use the fastest kind of thread-local storage. */
#define DPERF_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif

/* Set by the outermost wrapper, from MPI_Init to MPI_Finalize inclusive, and while the recorder writes its files. */
extern DPERF_THREAD_LOCAL bool dperf_thread_is_inside;

static inline bool dperf_inside_mpi(void)
{
    return dperf_thread_is_inside;
}

#endif

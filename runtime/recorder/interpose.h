/* Standing in for another library's function. */
#ifndef DPERF_RUNTIME_RECORDER_INTERPOSE_H
#define DPERF_RUNTIME_RECORDER_INTERPOSE_H

#include <stdatomic.h>

#define DPERF_INTERPOSER __attribute__((visibility("default")))

/* To be cast to the function's own type. */
typedef void (*dperf_function)(void);

/* Finds the MPI that the program has loaded. Only the runtimes for an MPI in a process of its own have this. */
void dperf_bind_mpi(void) __attribute__((weak, visibility("hidden")));

/* The definition of `name` that the caller would have got without us. Ends the process if there is none. */
dperf_function dperf_find_next(const char *name, const void *return_address);

/* The same, kept in `cache`. */
static inline dperf_function dperf_next(_Atomic(dperf_function) *cache, const char *name, const void *return_address)
{
    dperf_function next = atomic_load_explicit(cache, memory_order_relaxed);
    if (!next) {
        next = dperf_find_next(name, return_address);
        atomic_store_explicit(cache, next, memory_order_relaxed);
    }
    return next;
}

#endif

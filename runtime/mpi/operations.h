/* The time in a program's own reduction operations, which MPI runs inside its calls. */
#ifndef DPERF_RUNTIME_MPI_OPERATIONS_H
#define DPERF_RUNTIME_MPI_OPERATIONS_H

#include "runtime/recorder/inside.h"

#include <stdint.h>

extern DPERF_THREAD_LOCAL uint64_t dperf_operation_ns;

/* What this thread has spent in them since it last asked. */
static inline uint64_t dperf_take_operation_time(void)
{
    const uint64_t spent_ns = dperf_operation_ns;
    dperf_operation_ns = 0;
    return spent_ns;
}

#endif

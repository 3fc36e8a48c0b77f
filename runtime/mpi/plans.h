/* A plan is what a persistent collective or a partitioned transfer does each time: the nonblocking call that the trace
 * holds in its place, so that nothing that reads traces need know of them. */
#ifndef DPERF_RUNTIME_MPI_PLANS_H
#define DPERF_RUNTIME_MPI_PLANS_H

#include "runtime/mpi/handles.h"

/* Makes the frame of a persistent collective that of its nonblocking form, to be described as such. */
void dperf_plan_begin(dperf_frame *frame);

/* Takes the frame's event with its lists, and leaves the call out of the trace. free() releases the plan. */
dperf_event *dperf_plan_keep(dperf_frame *frame);

#endif

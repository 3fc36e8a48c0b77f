/* The threads that call MPI, once there are several. They compute side by side, so what one does between its calls
 * counts only where it outlasts the compute that the rank has been charged meanwhile: `charged_ns` in all. */
#ifndef DPERF_RUNTIME_NATIVE_THREADS_H
#define DPERF_RUNTIME_NATIVE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Makes the calling thread known. The first is followed only from when a second comes. */
void dperf_threads_join(uint64_t charged_ns, bool first_is_in_call);

/* The calling thread enters a call, and this is its compute beyond the charge. */
uint64_t dperf_threads_enter(uint64_t charged_ns);
void dperf_threads_leave(uint64_t charged_ns);

/* The most that any thread now outside MPI has computed beyond the charge. */
uint64_t dperf_threads_excess(uint64_t charged_ns);

#endif

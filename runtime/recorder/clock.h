/* The runtime's clocks, in nanoseconds. They are read through PAPI, and need no hardware counter. */
#ifndef DPERF_RUNTIME_RECORDER_CLOCK_H
#define DPERF_RUNTIME_RECORDER_CLOCK_H

#include <papi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t origin_cycles;
    uint64_t origin_ns;
    double ns_per_cycle; /* 0 where the cycle counter is not fit to be a clock */
    bool cores_are_shared;
} dperf_clock_state;

extern dperf_clock_state dperf_clock;

/* Measuring the cycle counter's rate takes two calls. The second waits until enough time has passed since the first,
 * and must come before any clock is read. `cores_are_shared` says that ranks outnumber the cores they may use. */
void dperf_clock_prepare(void);
void dperf_clock_start(bool cores_are_shared);

/* The kernel's monotonic clock. */
uint64_t dperf_system_ns(void);

/* Wall time, at about 10 ns a reading. A node's processes agree on it to a few microseconds for each second run. */
static inline uint64_t dperf_wall_ns(void)
{
    if (dperf_clock.ns_per_cycle == 0) {
        return dperf_system_ns();
    }
    const double cycles = (double)(PAPI_get_real_cyc() - dperf_clock.origin_cycles);
    return dperf_clock.origin_ns + (uint64_t)(int64_t)(cycles * dperf_clock.ns_per_cycle);
}

/* The calling thread's CPU time. Each reading is a system call. */
static inline uint64_t dperf_cpu_ns(void)
{
    return (uint64_t)PAPI_get_virt_nsec();
}

/* The clock that compute is measured with in a rank's own process: wall time, less what the calling thread has lost
 * waiting for a core. */
uint64_t dperf_compute_ns(void);

#endif

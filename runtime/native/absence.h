/* Time that the calling thread spent off its core. Asking takes system calls, so callers ask only after an interval
 * that was long enough to hide an absence. */
#ifndef DPERF_RUNTIME_NATIVE_ABSENCE_H
#define DPERF_RUNTIME_NATIVE_ABSENCE_H

#include <stdint.h>

typedef struct {
    uint64_t total_ns;
    uint64_t
        queued_ns; /* the part spent waiting for a core, rather than asleep or in I/O; only where cores are shared */
} dperf_absence;

/* Forgets absences so far, and returns the wall time from which they count again. */
uint64_t dperf_absence_restart(void);

/* Since then, and up to a wall time that has just been read. */
dperf_absence dperf_absence_until(uint64_t now_ns);

/* All the time that the thread has waited for a core, or 0 where the kernel does not say. */
uint64_t dperf_queued_ns(void);

#endif

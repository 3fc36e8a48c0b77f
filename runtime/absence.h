/* Time that the calling thread spent off its core. Asking takes system calls, so callers ask only after an interval
 * that was long enough to hide an absence. */
#ifndef DPERF_RUNTIME_ABSENCE_H
#define DPERF_RUNTIME_ABSENCE_H

#include <stdint.h>

typedef struct {
    uint64_t total_ns;
    uint64_t
        queued_ns; /* the part spent waiting for a core, rather than asleep or in I/O; only where cores are shared */
} dperf_absence;

/* Since this thread last asked; none the first time. */
dperf_absence dperf_absence_take(void);

#endif

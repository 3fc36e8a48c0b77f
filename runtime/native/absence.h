/* Time that the calling thread spent off its core. Asking the kernel takes a microsecond, so it is asked only after an
 * interval that was long enough to hide an absence. */
#ifndef DPERF_RUNTIME_NATIVE_ABSENCE_H
#define DPERF_RUNTIME_NATIVE_ABSENCE_H

#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"

enum {
    DPERF_BRIEF_NS = 1000,      /* too short to hold work between two polls, or a turn of another rank */
    DPERF_UNWATCHED_NS = 50000, /* too short to hold a sleep, or a turn of another program */
};

/* Totals, of which only differences count. */
typedef struct {
    uint64_t lost_ns;   /* waiting for a core, and finding that out */
    uint64_t asleep_ns; /* in sleep or I/O */
    uint64_t turns;     /* intervals in which another had the core */
    uint64_t seen_ns;   /* the wall time up to which they hold */
} dperf_absence;

extern DPERF_THREAD_LOCAL dperf_absence dperf_absence_so_far;

/* Asks the kernel, and returns the wall time after that. */
uint64_t dperf_absence_ask(uint64_t now_ns);

/* Brings the totals up to a wall time that has just been read, and returns the time up to which they then hold.
 * `is_watched` has it ask after even a brief interval. */
static inline uint64_t dperf_absence_look(uint64_t now_ns, bool is_watched)
{
    const uint64_t longest_ns = is_watched || dperf_clock.cores_are_shared ? DPERF_BRIEF_NS : DPERF_UNWATCHED_NS;
    return dperf_absence_so_far.seen_ns =
               now_ns - dperf_absence_so_far.seen_ns < longest_ns ? now_ns : dperf_absence_ask(now_ns);
}

#endif

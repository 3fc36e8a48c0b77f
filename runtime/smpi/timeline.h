/* A rank's time under SMPI, beyond runtime/recorder/timeline.h.
 *
 * A stretch of compute is real time, in which no other rank runs. The simulation is told of it, and of the work that
 * was skipped, so that messages meet in a likely order and the program's clocks advance. */
#ifndef DPERF_RUNTIME_SMPI_TIMELINE_H
#define DPERF_RUNTIME_SMPI_TIMELINE_H

#include "runtime/recorder/hosting.h"

/* What the thread has done, for telling its own time from that of other processes. */
typedef struct {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t faults;
    uint64_t sleeps;
} dperf_thread_reading;

/* Reading takes system calls, which fall outside the time between a start and an end. */
dperf_thread_reading dperf_read_at_start(void);
dperf_thread_reading dperf_read_at_end(void);
/* Without the time for which the thread was kept from its core. */
double dperf_own_ns(const dperf_thread_reading *start, const dperf_thread_reading *end);

/* Starts the clock of a rank that is about to enter main. */
void dperf_rank_begin(void);

/* What happens between these two is not the rank's compute. They may be nested. */
void dperf_stretch_pause(void);
void dperf_stretch_resume(void);
/* The same for the little time since a reading of the wall clock. */
void dperf_stretch_exclude(uint64_t since_ns);

/* All the rank's compute so far: what it ran, and that with what it skipped. */
double dperf_rank_compute_ns(void);
double dperf_rank_work_ns(void);

/* The sum of the times in its steps. */
uint64_t dperf_rank_traced_ns(void);

/* Counts work that was not done, for the simulation alone. */
void dperf_rank_advance(double ns);
/* Counts a sleep of the program, without sleeping. */
void dperf_rank_sleep(double ns);
/* The rank's clock. */
double dperf_rank_seconds(void);

#endif

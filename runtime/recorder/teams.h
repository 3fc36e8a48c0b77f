/* The threads that compute for a rank: OpenMP's, and those that the program starts itself.
 *
 * They may outnumber the cores, so each is timed by its own CPU clock, and the rank is charged what it would take with
 * a core for each. An OpenMP team is followed from one meeting to the next, which leaves out the spinning there. */
#ifndef DPERF_RUNTIME_RECORDER_TEAMS_H
#define DPERF_RUNTIME_RECORDER_TEAMS_H

#include "common/trace/events/event.h"

#include <stdbool.h>

/* For team_hooks.c, on any thread. A thread of the program's own works from its birth to its death. */
bool dperf_team_may_grow(void);
void dperf_team_thread_born(void);
void dperf_team_thread_dies(void);
/* Round a parallel region, on the thread that opens it. */
void dperf_team_fork(void);
void dperf_team_join(void);
/* Round a thread's part in one. */
void dperf_team_work_begins(void);
void dperf_team_work_ends(void);
/* Round a barrier inside one. */
void dperf_team_wait_begins(void);
void dperf_team_wait_ends(void);
/* Tasks run where threads wait, so from then on waiting counts as work. */
void dperf_team_uses_tasks(void);

/* The rest is for the main thread. */
void dperf_team_start(void);

typedef struct {
    double parallel_ns; /* of the step's compute */
    double work_ns;     /* of all threads in that time */
    double meetings;
} dperf_team_work;

/* Set once there has been a region or another thread. */
extern bool dperf_team_is_alert;
/* Gives the step the time that the program's own threads would take. */
dperf_team_work dperf_team_end_stretch(dperf_timing *timing);

/* The most threads that have worked together; at least 1. */
uint32_t dperf_team_size(void);
/* What the other threads have worked so far, beyond what the main thread was charged for waiting. */
double dperf_team_work_ns(void);

#endif

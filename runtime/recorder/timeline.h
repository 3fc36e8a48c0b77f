/* Divides a rank's time into compute and calls. Polls that fail are no steps: a streak of them that ends in success
 * was a wait, and one that ends otherwise was part of the compute. Callers on several threads must take turns. */
#ifndef DPERF_RUNTIME_RECORDER_TIMELINE_H
#define DPERF_RUNTIME_RECORDER_TIMELINE_H

#include "common/trace/events/event.h"

enum {
    DPERF_LEAST_OFF_CORE_NS = 20000 /* a shorter sleep is mostly the work of going to sleep and waking */
};

/* The first stretch of compute begins, on the thread that is from then on the main one. It may be begun anew.
 * `poll_overhead_ns` is what recording adds to a failed poll, which the program must not be charged. */
void dperf_timeline_start(uint64_t poll_overhead_ns);
bool dperf_timeline_on_main_thread(void);
/* How many threads have entered a call. */
uint32_t dperf_timeline_threads(void);

/* A call ends a stretch of compute. Returns the time, which the other functions take as `entered_ns`. */
uint64_t dperf_timeline_enter(void);

/* Sets the two times of a step. `subject` stands for what a poll asked about, and is 0 for other calls. */
void dperf_timeline_step(uint64_t entered_ns, uint64_t subject, dperf_timing *timing);

/* The next stretch begins: after any call but a failed poll, and after one. */
void dperf_timeline_leave(uint64_t entered_ns);
void dperf_timeline_leave_failed_poll(uint64_t entered_ns, uint64_t subject);

/* The rest is for the main thread. Between two calls, time stands still from a suspension until it is resumed, with so
 * much more compute. A signal handler may do that while dperf_timeline_is_computing holds and the recorder is idle.
 * Suspending returns what dperf_timeline_unstepped_ns then would: the work since the last step, as far as it has ended.
 */
bool dperf_timeline_is_computing(void);
uint64_t dperf_timeline_suspend(void);
void dperf_timeline_resume(uint64_t added_ns);
uint64_t dperf_timeline_unstepped_ns(void);

/* Where ranks share cores, the mean work of a turn on one; otherwise 0. */
uint64_t dperf_timeline_turn_ns(void);

#endif

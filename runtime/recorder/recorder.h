/* Records the calls of one rank, from any of its threads. A wrapper goes:
 *
 *     if (!dperf_frame_enter(&frame, call, return_address)) pass the call on, and nothing else
 *     pass the call on
 *     dperf_frame_resume(&frame), after which it has the recorder's tables to itself
 *     fill in the frame, and dperf_frame_leave(&frame)
 */
#ifndef DPERF_RUNTIME_RECORDER_RECORDER_H
#define DPERF_RUNTIME_RECORDER_RECORDER_H

#include "common/protocol/protocol.h"
#include "runtime/recorder/part.h"

typedef enum {
    DPERF_FRAME_STEP,
    DPERF_FRAME_FAILED_POLL,
    DPERF_FRAME_NOTHING
} dperf_frame_outcome;

/* One call in progress. */
typedef struct dperf_frame {
    dperf_step step;
    dperf_frame_outcome outcome;
    uint64_t subject; /* of a poll: a number other than 0 for what it asks about */
    uint64_t entered_ns;
    const void *return_address;
    uint64_t work_before_ns;       /* the call's own work on the core, such as packing: it counts as compute before */
    uint64_t work_after_ns;        /* or after the call */
    bool has_turn;                 /* it has the tables to itself */
    bool was_sent;                 /* its announced send is in the trace already */
    struct dperf_frame *next_send; /* among the announced ones */
} dperf_frame;

/* On false it has reported why the rank cannot be recorded. */
bool dperf_recorder_prepare(const dperf_rank_setup *setup);
/* Begins the predicted time with a step for `call`. */
void dperf_recorder_start(const dperf_rank_setup *setup, dperf_call call, const void *return_address);

/* Ends it with a step for MPI_Finalize, and saves the rank's part. */
void dperf_recorder_finish(const void *return_address);

/* Saves the steps so far, and why there will be no more. In a signal handler it may find the tables half changed: it
 * then returns false, having saved only the cause. */
bool dperf_recorder_abandon(dperf_rank_state state, int exit_status, const char *cause);

/* Whether this very process, and not a parent that forked it, is between the start and the end. */
bool dperf_recorder_is_running(void);
/* Raises a signal once the tables are whole again. */
void dperf_recorder_raise_later(int signal_number);

/* False for a call that is not the program's own, or is outside the predicted time. */
bool dperf_frame_enter(dperf_frame *frame, dperf_call call, const void *return_address);
void dperf_frame_resume(dperf_frame *frame);
/* Lets other threads go on until it is resumed again. */
void dperf_frame_pause(dperf_frame *frame);
void dperf_frame_leave(dperf_frame *frame);
/* For a call that stands for several steps: records the one described so far, and begins another for `call`. */
void dperf_frame_split(dperf_frame *frame, dperf_call call);

/* Steps are in the order in which calls return, except that a send must come before any answer to it that another
 * thread receives. Where this is set, a blocking send is therefore described ahead: between dperf_frame_resume and
 * dperf_frame_announce_send, before the call is passed on. */
extern bool dperf_calls_may_overlap;
void dperf_frame_announce_send(dperf_frame *frame);

#endif

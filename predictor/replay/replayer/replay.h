/* The state of a replay. The ranks take turns on one thread (tasks.h), and share all memory. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_REPLAY_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_REPLAY_H

#include "common/base/hash.h"
#include "predictor/replay/job.h"
#include "predictor/replay/jump/jumps.h"
#include "predictor/replay/mpi/costs.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/semaphore.h>
#include <smpi/smpi.h>
#include <stdio.h>

typedef struct {
    uint32_t id;
    uint32_t node;    /* its host, as the job numbers them */
    uint64_t awaited; /* the key that dperf_rank_await blocks on, or 0 */
    sg_host_t host;
    dperf_cursor *cursor;
    const dperf_step *step; /* the current one; NULL before the first */
    dperf_observation call; /* of that step, so far */
    dperf_times times;
    DPERF_ARRAY(struct dperf_replay_message *) unseen; /* receives that wait for dperf_make_progress */
    bool progresses;                                   /* they need not */
    double footprint;                                  /* of the collective whose messages it sends, or 0 */
    dperf_shared_link inlet;                           /* for transfers that it takes or gives one after the other */
    dperf_shared_link outlet;

    double looked;         /* when it last ended a wait for transfers */
    uint64_t looks;        /* such waits so far */
    double data_arrived;   /* when a stream last brought it a payload */
    bool ended_rendezvous; /* by stream, as its last transfer */
    double queued_seconds; /* that its clearances waited behind its data */

    double unpassed_compute; /* see resolution.h */
    bool finished;

    sg_sem_t alarm;
} dperf_rank;

typedef struct {
    dperf_replay_job job;
    const dperf_trace *trace;
    uint64_t steps; /* in it, over all ranks */
    dperf_rank *ranks;
    dperf_jumps *jumps;
    FILE *timeline;
    dperf_message_model model;
    uint32_t *ranks_on; /* each host */
    bool uses_smpi;     /* for messages: the platform states more of its network than wires.h knows */
    bool has_actors;    /* one for each rank */
    double now;         /* without them */
    double origin;      /* the clock when the ranks leave MPI_Init */
    dperf_outcome outcome;
    const char *outcome_path;
    MPI_Comm world;    /* in place of MPI_COMM_WORLD: see main.c */
    void *send_buffer; /* most of SMPI only wants addresses, and no page of these is touched */
    void *receive_buffer;
} dperf_replay_state;

extern dperf_replay_state dperf_replay;

enum {
    DPERF_BUFFER_BYTES = 1 << 28 /* the size of each of the two */
};

/* Writes the outcome and ends the process. SimGrid's own clean-up is slow, and crashes on messages in flight. */
_Noreturn void dperf_replay_end(void);
_Noreturn void dperf_replay_fail(const char *format, ...) DPERF_PRINTF(1);
/* The same for a step that makes no sense, which the message will name. */
_Noreturn void dperf_rank_fail(const dperf_rank *rank, const char *format, ...) DPERF_PRINTF(2);

/* Notes that the current call could not end before an arrival, which may be one of the rank's own. */
void dperf_rank_needs(dperf_rank *rank, const dperf_arrival *partner);
/* The same for the members of a blocking collective, of which `last` came last so far. */
void dperf_rank_meets(dperf_rank *rank, dperf_observed_membership meeting, const dperf_arrival *last);
/* The same where no message models it: the call goes on until word of the arrival has come over the network. */
void dperf_rank_hears_of(dperf_rank *rank, const dperf_arrival *partner);

static inline dperf_message_reach dperf_reach_of(const dperf_rank *rank, uint32_t partner)
{
    return dperf_reach_between(rank->id, partner, rank->node == dperf_replay.job.host_of[partner]);
}

/* Whether a call waits inside MPI, and so lets transfers make progress. A send may not, and sees to that itself. */
static inline bool dperf_call_blocks(const dperf_event *event)
{
    const dperf_call_info *const call = &dperf_calls[event->call];
    return call->mode == DPERF_CALL_BLOCKING && call->kind != DPERF_KIND_START && call->kind != DPERF_KIND_MARK &&
           call->kind != DPERF_KIND_SEND;
}

/* Pages that take no memory until they are written. */
void *dperf_reserve_addresses(size_t bytes);

#endif

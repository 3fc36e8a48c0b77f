/* The event model: a rank's trace is a sequence of steps, each some compute followed by one MPI call. */
#ifndef DPERF_COMMON_TRACE_EVENTS_EVENT_H
#define DPERF_COMMON_TRACE_EVENTS_EVENT_H

#include "common/trace/events/calls.h"

#include <stdint.h>

/* Ranks and tags have these values in place of each MPI's own constants. */
enum {
    DPERF_NO_RANK = -1,  /* MPI_PROC_NULL, or a side that the call does not have */
    DPERF_ANY_RANK = -2, /* MPI_ANY_SOURCE */
    DPERF_ROOT_HERE = -3 /* MPI_ROOT, on an intercommunicator */
};
enum {
    DPERF_ANY_TAG = -1
};

/* Ids of communicators, windows and requests belong to one rank, and are used again once freed. */
enum {
    DPERF_NO_ID = 0,
    DPERF_COMM_WORLD = 1,
    DPERF_COMM_SELF = 2
};

enum {
    DPERF_IN_PLACE = 1 << 0,   /* a collective was given MPI_IN_PLACE; the sizes are those it stands for */
    DPERF_ANY_SOURCE = 1 << 1, /* a blocking receive or probe named no sender; `receive.rank` is the one it matched */
    DPERF_ANY_TAGGED = 1 << 2, /* the same for the tag */
    DPERF_CARTESIAN = 1 << 3,  /* a neighbourhood collective on a grid */
    DPERF_EXCLUSIVE = 1 << 4,  /* a lock of type MPI_LOCK_EXCLUSIVE */
    DPERF_FILE_WAIT = 1 << 5,  /* a wait that completed a request of DPERF_KIND_IO, so its measured time counts */
    DPERF_FOREIGN = 1 << 6,    /* a call on a communicator that reaches outside the run, which has no model */
    DPERF_CONCURRENT = 1 << 7  /* other threads went on during this send, so nothing may wait for it to complete */
};

/* One direction of a call. */
typedef struct {
    int32_t rank; /* in the call's communicator */
    int32_t tag;
    uint64_t bytes; /* of a collective without counts per rank: the block for or from one rank */
} dperf_side;

/* A request that a call started, completed, cancelled or freed. */
typedef struct {
    uint32_t id;
    uint32_t cancelled; /* 1 when it completed as cancelled */
    dperf_side matched; /* of a completed receive, what really arrived; otherwise rank is DPERF_NO_RANK */
} dperf_request_ref;

/* An MPI call with its arguments. The kind of the call (common/trace/events/calls.h) says which fields it uses; the
 * others are 0, or DPERF_NO_RANK. The lists belong to whoever filled in the event. */
typedef struct {
    dperf_call call;
    uint32_t flags;
    uint32_t site; /* 1 + index in the rank's sites, or 0 */
    uint32_t comm;
    uint32_t created; /* id of the request, communicator or window that the call made */
    int32_t root;
    uint32_t fan_out; /* of a collective that sends each rank its own block of send.bytes: how many blocks */
    dperf_side send;
    dperf_side receive;

    uint32_t request_count;
    uint32_t send_size_count;
    uint32_t receive_size_count;
    uint32_t member_count;
    const dperf_request_ref *requests;
    const uint64_t *send_sizes; /* bytes for each rank or neighbour, in v and w collectives */
    const uint64_t *receive_sizes;
    const int32_t *members; /* a list of ranks, such as the world ranks of a new communicator in its own order */
} dperf_event;

/* How to treat an event: as its call's kind, unless it is foreign. */
static inline dperf_call_kind dperf_event_kind(const dperf_event *event)
{
    return event->flags & DPERF_FOREIGN ? DPERF_KIND_UNMODELLED : dperf_calls[event->call].kind;
}

/* Whether predictions take the time inside the call as it was measured. */
static inline bool dperf_keeps_measured_time(const dperf_event *event)
{
    return dperf_event_kind(event) >= DPERF_KIND_IO || event->flags & DPERF_FILE_WAIT;
}

/* The bytes that a call hands to MPI for sending, whatever the algorithm makes of them: a broadcast counts once, on
 * its root. A persistent send counts each time that it is started. */
uint64_t dperf_event_bytes_sent(const dperf_event *event);

/* Work that a shortened loop left out: `units` times the cost of one of the rank's estimates. */
typedef struct {
    uint32_t estimate;
    uint64_t units;
} dperf_skip;

/* The time that goes with an event. It varies from run to run, and is stored apart from the calls. */
typedef struct {
    uint64_t compute_ns; /* really run between the previous call's return and this call */
    uint64_t call_ns;    /* inside the call, on the recording machine */
    uint32_t skip_count;
    const dperf_skip *skips; /* left out over the same stretch as compute_ns */
    uint32_t counter_count;
    const uint64_t *counters; /* by how much each of the rank's counters rose over that stretch */
    uint64_t off_core_ns;     /* the part of compute_ns that was spent asleep or waiting for I/O */
    uint32_t signature;       /* set by the reader: 1 + index of the stretch's in the rank's signatures, or 0 */
} dperf_timing;

/* A rank's first step is MPI_Init, without compute, and the last of a complete rank is MPI_Finalize. A program
 * without MPI has one rank with those two steps, which stand for entering and leaving main. In an imported trace,
 * MPI_Init has the compute that lay before it or after MPI_Finalize, which no prediction includes. */
typedef struct {
    dperf_event event;
    dperf_timing timing;
} dperf_step;

/* A call without arguments. */
static inline dperf_event dperf_blank_event(dperf_call call)
{
    return (dperf_event){
        .call = call, .root = DPERF_NO_RANK, .send.rank = DPERF_NO_RANK, .receive.rank = DPERF_NO_RANK};
}

#endif

/* A rank's communicators and requests, as its events make them. */
#ifndef DPERF_COMMON_TRACE_STORE_LEDGER_H
#define DPERF_COMMON_TRACE_STORE_LEDGER_H

#include "common/trace/events/event.h"

/* A communicator or a window, as one rank sees it. One that was never made has no members. */
typedef struct {
    uint64_t identity;    /* the same on all its ranks; 0 for the world */
    const int32_t *peers; /* the world ranks of its partners; NULL when those are the world's, in order */
    uint32_t size;        /* of `peers` */
    uint32_t members;     /* of both groups of an intercommunicator */
    uint32_t own;
    uint64_t meetings; /* for the caller to count */
} dperf_comm_view;

typedef struct {
    dperf_event event; /* that made it */
    dperf_comm_view comm;
    uint32_t message; /* for the caller; 0 at first */
} dperf_request_origin;

typedef struct dperf_ledger dperf_ledger;

dperf_ledger *dperf_ledger_new(uint32_t rank, uint32_t ranks);
void dperf_ledger_free(dperf_ledger *ledger);

/* Takes the rank's events in order. Their lists must outlive the ledger. */
void dperf_ledger_enter(dperf_ledger *ledger, const dperf_event *event);

/* Each result holds until the next call that gives or makes one of its kind. */
dperf_comm_view *dperf_ledger_comm(dperf_ledger *ledger, uint32_t id);
dperf_request_origin *dperf_ledger_request(dperf_ledger *ledger, uint32_t id);

/* DPERF_NO_RANK if the communicator has no such partner. */
static inline int32_t dperf_world_rank_of(const dperf_comm_view *comm, int32_t peer)
{
    return (uint32_t)peer >= comm->size ? DPERF_NO_RANK : comm->peers ? comm->peers[peer] : peer;
}

static inline bool dperf_joins_groups(const dperf_comm_view *comm)
{
    return comm->members > comm->size;
}

#endif

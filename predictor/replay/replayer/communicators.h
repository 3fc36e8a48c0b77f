/* The communicators and windows of the trace. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_COMMUNICATORS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_COMMUNICATORS_H

#include "predictor/replay/mpi/patterns.h"
#include "predictor/replay/replayer/messages.h"

/* One rank's view of a communicator or window. */
typedef struct {
    uint64_t context;       /* the same on all members, and unlike that of any other */
    uint32_t group;         /* the same for all that have these members */
    MPI_Comm smpi;          /* over all members; shared with other communicators that have the same ones */
    const int32_t *members; /* world ranks; of both groups of an intercommunicator */
    uint32_t size;
    uint32_t self;        /* index in `members` */
    const int32_t *peers; /* those that calls name: the members, or the remote group */
    uint32_t peer_count;
    uint64_t collectives; /* begun so far */
    uint64_t births;      /* calls so far that made communicators or windows from it */
} dperf_replay_comm;

/* The first finds the members of all communicators, and then each rank joins its own. SMPI cannot make one once it
 * drops payloads, so any that its algorithms need are made here. */
void dperf_comms_prepare(void);
void dperf_comms_join(const dperf_rank *rank);

/* Calls `visit` for each SMPI communicator of the rank, in an order common to all ranks. */
void dperf_comms_each_smpi(const dperf_rank *rank, void (*visit)(MPI_Comm comm));

/* The communicator or window that the rank knows as `id`. It stays in place until that id is used again. */
dperf_replay_comm *dperf_comm_find(const dperf_rank *rank, uint32_t id);
/* Tells a call that makes communicators from all others. Every member of the parent must ask, once for each call. */
uint64_t dperf_comm_next_birth(dperf_replay_comm *parent);
/* Makes the communicator or window that the current step creates. `birth` is 0 where only the members take part. */
dperf_replay_comm *dperf_comm_create(const dperf_rank *rank, uint64_t birth);
dperf_replay_comm *dperf_window_create(const dperf_rank *rank);

const dperf_team *dperf_comm_team(const dperf_replay_comm *comm);

/* The block of a collective with one size, from whichever side the rank has. */
static inline uint64_t dperf_block_bytes(const dperf_event *event)
{
    return event->send.bytes > event->receive.bytes ? event->send.bytes : event->receive.bytes;
}

/* One of the current step's two lists, which must have a size for each member. */
const uint64_t *dperf_size_list(const dperf_rank *rank, const dperf_replay_comm *comm, bool of_receives);

static inline bool dperf_comm_is_inter(const dperf_replay_comm *comm)
{
    return comm->peer_count != comm->size;
}

/* Tags below any of the program's own, for the messages that stand for other calls. */
enum {
    DPERF_TAG_WINDOW_POST = -10,
    DPERF_TAG_WINDOW_COMPLETE = -11,
    DPERF_TAG_COLLECTIVE = -12 /* and downward */
};

dperf_address dperf_comm_address(const dperf_rank *rank, const dperf_replay_comm *comm, int32_t peer, int32_t tag);

#endif

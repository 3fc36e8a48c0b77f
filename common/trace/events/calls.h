/* What dperf knows of each MPI call, from the table in calls.def, and which fields of a dperf_event each one uses. */
#ifndef DPERF_COMMON_TRACE_EVENTS_CALLS_H
#define DPERF_COMMON_TRACE_EVENTS_CALLS_H

#include <stdbool.h>
#include <stdint.h>

/* DPERF_MPI_Send and so on. */
typedef enum dperf_call {
#define CALL(name, ...) DPERF_MPI_##name,
#include "common/trace/events/calls.def"
#undef CALL
    DPERF_CALL_COUNT
} dperf_call;

/* Ranks are those of `comm`; on an intercommunicator, those of its remote group. A call that failed is not recorded.
 * Null and inactive requests are left out, so a list of requests may be empty. */
typedef enum {
    DPERF_KIND_INIT,
    DPERF_KIND_FINALIZE,
    DPERF_KIND_ABORT, /* the last step of an incomplete rank */
    DPERF_KIND_MARK,  /* send.tag is the level; `created` is 1 + index in the rank's region names, or 0 */

    /* Point to point, in `comm`. A partner of MPI_PROC_NULL is DPERF_NO_RANK, with tag and bytes 0. */
    DPERF_KIND_SEND,     /* `send` */
    DPERF_KIND_RECEIVE,  /* `receive`: if blocking, what arrived; otherwise what was posted, wildcards included, and
                          * the wait tells what arrived. A matched receive has the envelope that its probe found. */
    DPERF_KIND_SENDRECV, /* both, like a blocking send and receive */
    DPERF_KIND_PROBE,    /* `receive` is the message that it found */

    /* These use `requests` alone. */
    DPERF_KIND_START,        /* persistent requests; send.bytes is the total that they send */
    DPERF_KIND_WAIT,         /* exactly the requests that completed, after which only persistent ones keep their ids */
    DPERF_KIND_CANCEL,       /* a later wait says whether it succeeded */
    DPERF_KIND_REQUEST_FREE, /* the id is free again; an active transfer goes on. After a cancel, `matched` is the
                              * message if that failed */

    /* Collectives in `comm`. send.bytes and receive.bytes are the block for or from one rank. A side is 0 where MPI
     * ignores it, as the receiving side off the root. With DPERF_TRAIT_VECTOR, a side marked [v] is instead a list
     * with a size for each rank (send_sizes, receive_sizes), which is empty where MPI ignores it. `root` is a rank,
     * or on an intercommunicator also DPERF_ROOT_HERE or DPERF_NO_RANK. A nonblocking one whose send.tag is not 0
     * stands for a persistent one, and need keep its order only among those with the same tag. */
    DPERF_KIND_BARRIER,
    DPERF_KIND_BCAST,          /* root; `send` on the root, `receive` elsewhere */
    DPERF_KIND_REDUCE,         /* root; `send`, and `receive` on the root */
    DPERF_KIND_ALLREDUCE,      /* `send` and `receive`, which are equal */
    DPERF_KIND_SCAN,           /* the same */
    DPERF_KIND_EXSCAN,         /* the same */
    DPERF_KIND_GATHER,         /* root; `send`, and `receive` [v] on the root */
    DPERF_KIND_SCATTER,        /* root; `send` [v] on the root, and `receive` */
    DPERF_KIND_ALLGATHER,      /* `send`, `receive` [v] */
    DPERF_KIND_ALLTOALL,       /* `send` [v], `receive` [v] */
    DPERF_KIND_REDUCE_SCATTER, /* `send` [v] is each rank's share of the result, `receive` this rank's */
    DPERF_KIND_NEIGHBOR,       /* always lists. `members` has the sources, one for each of receive_sizes, then the
                                * destinations, one for each of send_sizes; DPERF_NO_RANK past an edge of a grid.
                                * DPERF_CARTESIAN says that they come in pairs, one down and one up each dimension. */

    /* Collective over `comm`. `created` is the new communicator, or DPERF_NO_ID on a rank that got none, and
     * `members` its world ranks. For an intercommunicator they are the local group followed by the remote one, and
     * `root` is the size of the local group; otherwise `root` is DPERF_NO_RANK. A nonblocking one has its request in
     * requests[0]. MPI_Comm_split_type has the send.tag 1 if it asked for a part of a node, such as a socket. */
    DPERF_KIND_COMM_CREATE,
    DPERF_KIND_COMM_FREE, /* `comm` */

    /* One-sided. Windows take their ids from the same pool as communicators. After its creation `comm` is the window,
     * whose ranks are those of the communicator that made it. */
    DPERF_KIND_WIN_CREATE, /* collective over `comm`; `created` is the window */
    DPERF_KIND_WIN_FREE,
    DPERF_KIND_PUT,   /* `send`; accumulations too */
    DPERF_KIND_GET,   /* `receive` */
    DPERF_KIND_FETCH, /* `send` goes to the target and `receive` comes back */
    DPERF_KIND_WIN_FENCE,
    DPERF_KIND_WIN_POST,  /* `members`: the origins, as ranks of the window */
    DPERF_KIND_WIN_START, /* `members`: the targets */
    DPERF_KIND_WIN_COMPLETE,
    DPERF_KIND_WIN_WAIT,
    DPERF_KIND_WIN_LOCK,   /* send.rank is the target, or DPERF_ANY_RANK for all; may have DPERF_EXCLUSIVE */
    DPERF_KIND_WIN_UNLOCK, /* send.rank likewise */
    DPERF_KIND_WIN_FLUSH,  /* send.rank likewise */

    /* No arguments but `created`, where they make a request. It has no effect on other ranks. */
    DPERF_KIND_IO,        /* takes the time that was measured, timing.call_ns */
    DPERF_KIND_UNMODELLED /* users must be told. Any call on a communicator that one of these made is recorded as
                           * itself with the flag DPERF_FOREIGN and likewise no arguments: see dperf_event_kind. */
} dperf_call_kind;

/* In the last two modes, `created` is the new request. */
typedef enum {
    DPERF_CALL_BLOCKING,
    DPERF_CALL_NONBLOCKING,
    DPERF_CALL_PERSISTENT /* nothing moves until it is started */
} dperf_call_mode;

typedef enum {
    DPERF_TRAIT_NONE,
    DPERF_TRAIT_SYNCHRONOUS, /* the three send modes */
    DPERF_TRAIT_BUFFERED,
    DPERF_TRAIT_READY,
    DPERF_TRAIT_POLL,         /* recorded only when it succeeds, and then stands for a call that blocks */
    DPERF_TRAIT_VECTOR,       /* a collective with a size for each rank */
    DPERF_TRAIT_MEMBERS_ONLY, /* collective over the new communicator's members, in place of `comm` */
    DPERF_TRAIT_LOCAL,        /* a flush that waits only until the origin's buffers are free */
    DPERF_TRAIT_TRANSLATED    /* recorded as the older calls that do the same; a step that names it has no model */
} dperf_call_trait;

typedef struct {
    const char *name; /* "MPI_Send" */
    dperf_call_kind kind;
    dperf_call_mode mode;
    dperf_call_trait trait;
} dperf_call_info;

extern const dperf_call_info dperf_calls[DPERF_CALL_COUNT];

static inline const char *dperf_call_name(dperf_call call)
{
    return dperf_calls[call].name;
}

/* Finds a call by its name, "MPI_Send", in any case. */
bool dperf_call_find(const char *name, dperf_call *call);

static inline bool dperf_kind_is_collective(dperf_call_kind kind)
{
    return kind >= DPERF_KIND_BARRIER && kind <= DPERF_KIND_NEIGHBOR;
}

#endif

/* What the recorder knows of MPI's datatypes, communicators and windows, so that it asks MPI only once about each.
 * Everything in runtime/mpi/ that takes a frame needs that frame to have been resumed. */
#ifndef DPERF_RUNTIME_MPI_HANDLES_H
#define DPERF_RUNTIME_MPI_HANDLES_H

#include "runtime/recorder/recorder.h"

#include <mpi.h>

/* A handle is a pointer in one MPI and an integer in another. */
#define DPERF_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* Never looks at the type of an empty buffer, which need not be valid. */
uint64_t dperf_bytes_of(MPI_Count count, MPI_Datatype type);
/* The nanoseconds that each byte takes to gather from a buffer of that many, or to scatter into one: 0 if it has no
 * gaps. They are measured once for each layout, on memory of the runtime's own. */
typedef struct {
    float pack;
    float unpack;
} dperf_packing;

dperf_packing dperf_packing_of(uint64_t bytes, MPI_Datatype type);

static inline uint64_t dperf_pack_ns(uint64_t bytes, MPI_Datatype type)
{
    return (uint64_t)((float)bytes * dperf_packing_of(bytes, type).pack);
}

static inline uint64_t dperf_unpack_ns(uint64_t bytes, MPI_Datatype type)
{
    return (uint64_t)((float)bytes * dperf_packing_of(bytes, type).unpack);
}

/* The handle may next stand for another type. Any thread may call this at any time. */
void dperf_type_forget(MPI_Datatype type);

typedef struct {
    uint32_t id;
    int rank;
    int size;
    int peers; /* the size of the group that ranks in calls refer to */
    bool is_inter;
    uint32_t plans; /* made on it so far. They may outlive it, so its id is then never used again */

    bool is_cartesian; /* these are filled in by dperf_comm_learn_neighbors */
    uint32_t source_count;
    uint32_t destination_count;
    int32_t *neighbors; /* the sources, then the destinations */
} dperf_comm;

void dperf_comms_start(void);

/* These set the event's `comm`. For a handle that no recorded call made, they mark it foreign and fail. */
dperf_comm *dperf_frame_comm(dperf_frame *frame, MPI_Comm handle);
bool dperf_frame_window(dperf_frame *frame, MPI_Win handle);

/* Notes a plan on the communicator with that id, and returns how many it had before. */
uint32_t dperf_comm_add_plan(uint32_t id);

void dperf_comm_learn_neighbors(dperf_comm *comm, MPI_Comm handle);

/* `model` has the same members as `created`, and is another communicator when that one is not ready for use. */
void dperf_describe_new_comm(dperf_frame *frame, MPI_Comm parent, MPI_Comm created, MPI_Comm model);
/* Where the target's nodes are known, this first replaces `*created` by the part of it that shares one. */
void dperf_describe_split_by_node(dperf_frame *frame, MPI_Comm parent, int type, int key, MPI_Comm *created);
void dperf_describe_free_comm(dperf_frame *frame, MPI_Comm handle);
void dperf_describe_new_window(dperf_frame *frame, MPI_Comm parent, MPI_Win created);
void dperf_describe_free_window(dperf_frame *frame, MPI_Win handle);
void dperf_describe_window_group(dperf_frame *frame, MPI_Win handle, MPI_Group group);

static inline int32_t dperf_rank_of(int rank)
{
    return rank == MPI_PROC_NULL ? DPERF_NO_RANK : rank == MPI_ANY_SOURCE ? DPERF_ANY_RANK : rank;
}

static inline dperf_side dperf_side_of(int rank, int tag, MPI_Count count, MPI_Datatype type)
{
    if (rank == MPI_PROC_NULL) {
        return (dperf_side){.rank = DPERF_NO_RANK};
    }
    return (dperf_side){dperf_rank_of(rank), tag == MPI_ANY_TAG ? DPERF_ANY_TAG : tag, dperf_bytes_of(count, type)};
}

/* The message that a receive or a probe found. */
dperf_side dperf_side_from_status(const MPI_Status *status);

#endif

/* no_call_lost CASE: ways to communicate that a tracer easily misses. Most move one BYTES each way, TURNS times. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4
#elif defined OPEN_MPI
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Bcast_init MPIX_Bcast_init
#endif

enum {
    BYTES = 1 << 20,
    TURNS = 5
};

static char out[BYTES], in[BYTES];
static int rank;

static void exchange(MPI_Comm comm)
{
    MPI_Comm_rank(comm, &rank);
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Sendrecv(out, BYTES, MPI_BYTE, 1 - rank, 0, in, BYTES, MPI_BYTE, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    }
}

static int exchange_on_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    exchange(MPI_COMM_WORLD);
    return MPI_SUCCESS;
}

/* Each rank holds one lock for a tenth of a second. */
static void exclusive_lock(void)
{
    static char exposed[BYTES];
    MPI_Win window;
    MPI_Win_create(exposed, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

static void in_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, exchange_on_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Two communicators of the same ranks, begun in another order on each. */
static void communicators_in_any_order(void)
{
    MPI_Comm parent, first, second, third;
    MPI_Group all;
    MPI_Request request;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
#ifndef SMPI_H
    if (rank == 1) {
        MPI_Comm_idup(MPI_COMM_WORLD, &first, &request);
    }
    MPI_Comm_dup(parent, &second);
    MPI_Comm_create_group(parent, all, 7, &third);
    if (rank == 0) {
        MPI_Comm_idup(MPI_COMM_WORLD, &first, &request);
    }
#endif
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(second);
    MPI_Bcast(in, 1, MPI_BYTE, 0, third);
    exchange(first);
}

static void cancelled_too_late(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(out, 4, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    } else {
        MPI_Recv(in, 4, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    exchange(MPI_COMM_WORLD);
}

/* A reduction on each node, and then among the nodes' first ranks. */
static void node_leaders(void)
{
    MPI_Comm node, leaders;
    int local, size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local);
    MPI_Comm_size(node, &size);
    MPI_Comm_split(MPI_COMM_WORLD, local == 0 ? 0 : MPI_UNDEFINED, 0, &leaders);
    MPI_Reduce(out, in, BYTES, MPI_BYTE, MPI_BOR, 0, node);
    for (int turn = 0; local == 0 && turn < TURNS; turn++) {
        MPI_Allreduce(MPI_IN_PLACE, in, BYTES, MPI_BYTE, MPI_BOR, leaders);
    }
    if (rank == 0) {
        printf("a node has %d ranks\n", size);
    }
}

#ifndef SMPI_H
/* The ranks start the two in another order, and the communicator is gone by then. */
static void persistent(void)
{
    MPI_Comm comm, other;
    MPI_Request requests[2];
    char flag = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Allreduce_init(out, in, BYTES, MPI_BYTE, MPI_BOR, comm, MPI_INFO_NULL, &requests[rank]);
    MPI_Bcast_init(&flag, 1, MPI_BYTE, 0, comm, MPI_INFO_NULL, &requests[1 - rank]);
#ifdef OPEN_MPI
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
#else /* which needs one order */
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_SELF, &other);
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Start(&requests[rank]);
        MPI_Start(&requests[1 - rank]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
#endif
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}
#endif

#ifdef HAS_MPI_4
static void isendrecv(void)
{
    MPI_Request request;
    if (rank == 1) {
        exchange(MPI_COMM_WORLD);
    }
    for (int turn = 0; rank == 0 && turn < TURNS; turn++) {
        MPI_Isendrecv(out, BYTES, MPI_BYTE, 1, 0, in, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void partitioned(void)
{
    MPI_Request requests[2];
    MPI_Psend_init(out, 4, BYTES / 4, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, BYTES / 2, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Startall(2, requests);
        MPI_Pready(3, requests[0]);
        MPI_Pready_range(0, 2, requests[0]);
        for (int partition = 0, arrived = 0; partition < 2; partition += arrived) {
            MPI_Parrived(requests[1], partition, &arrived);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void session(void)
{
    MPI_Session opened;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &opened);
    MPI_Group_from_session_pset(opened, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    exchange(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&opened);
}
#endif

#ifdef MPICH
static int succeed(void)
{
    return MPI_SUCCESS;
}

/* An extension that makes a request, and that dperf does not trace. */
static void unseen_request(void)
{
    MPI_Request request;
    MPIX_Grequest_start((void *)succeed, (void *)succeed, (void *)succeed, (void *)succeed, (void *)succeed, NULL,
                        &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

#define CASE(name)                                                                                                     \
    if (strcmp(argv[1], #name) == 0) {                                                                                 \
        name();                                                                                                        \
    }

int main(int argc, char **argv)
{
#ifdef HAS_MPI_4
    if (strncmp(argv[1], "only_session", strlen("only_session")) == 0) {
        int is_initialized;
        session();
        MPI_Initialized(&is_initialized);
        if (is_initialized || strcmp(argv[1], "only_session") == 0) {
            return is_initialized;
        }
    }
#endif
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CASE(in_finalize)
    CASE(communicators_in_any_order)
    CASE(cancelled_too_late)
    CASE(node_leaders)
    CASE(exclusive_lock)
#ifndef SMPI_H
    CASE(persistent)
#endif
#ifdef HAS_MPI_4
    CASE(isendrecv)
    CASE(partitioned)
    CASE(session)
#endif
#ifdef MPICH
    CASE(unseen_request)
#endif
    return MPI_Finalize();
}

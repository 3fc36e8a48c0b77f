/* One pattern of messages for each family of MPI calls, on 4 ranks and without compute.
 * Usage: replay_families FAMILY. Each rank prints its time. Under smpicc it leaves out what SMPI lacks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANKS = 4,
    SMALL = 20000,
    LARGE = 200000 /* above the eager limit */
};

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE

static char out[RANKS * RANKS * LARGE];
static char in[RANKS * RANKS * LARGE];
static MPI_Status statuses[2 * RANKS];
static int rank, left, right;

static void send_modes(void)
{
    static char buffer[LARGE + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Request ready;
    MPI_Irecv(in + LARGE, SMALL, MPI_BYTE, left, 3, WORLD, &ready);
    MPI_Barrier(WORLD);
    if (rank > 0) {
        MPI_Recv(in, SMALL, MPI_BYTE, left, 0, WORLD, NO_STATUS);
        MPI_Recv(in, SMALL, MPI_BYTE, left, 1, WORLD, NO_STATUS);
        MPI_Recv(in, LARGE, MPI_BYTE, left, 2, WORLD, NO_STATUS);
    }
    const int next = right ? right : MPI_PROC_NULL;
    MPI_Ssend(out, SMALL, MPI_BYTE, next, 0, WORLD);
    MPI_Send(out, SMALL, MPI_BYTE, next, 1, WORLD);
    MPI_Bsend(out, LARGE, MPI_BYTE, next, 2, WORLD);
    MPI_Rsend(out, SMALL, MPI_BYTE, right, 3, WORLD);
    MPI_Wait(&ready, NO_STATUS);
    MPI_Sendrecv_replace(in, LARGE, MPI_BYTE, left, 4, right, 4, WORLD, NO_STATUS);
}

static void persistent_ring(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, RANKS * LARGE, MPI_BYTE, left, 0, WORLD, &requests[0]);
    MPI_Send_init(out, rank ? rank * LARGE : SMALL, MPI_BYTE, right, 0, WORLD, &requests[1]);
    for (int round = 0; round < 5; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void polling_and_uneven_collectives(void)
{
    int counts[RANKS], offsets[RANKS], own[RANKS];
    for (int i = 0; i < RANKS; i++) {
        counts[i] = (i + 1) * (i + 1) * SMALL;
        offsets[i] = i * RANKS * LARGE;
        own[i] = (rank + 1) * (rank + 1) * SMALL;
    }
    MPI_Request requests[2];
    MPI_Irecv(in, LARGE, MPI_BYTE, left, 0, WORLD, &requests[0]);
    MPI_Isend(out, LARGE, MPI_BYTE, right, 0, WORLD, &requests[1]);
    for (int done = 0; !done;) {
        MPI_Test(&requests[0], &done, NO_STATUS);
    }
    for (int done = 0, index; !done;) {
        MPI_Testany(1, &requests[1], &index, &done, NO_STATUS);
    }
    MPI_Gatherv(out, counts[rank], MPI_BYTE, in, counts, offsets, MPI_BYTE, 1, WORLD);
    MPI_Scatterv(out, counts, offsets, MPI_BYTE, in, counts[rank], MPI_BYTE, 2, WORLD);
    MPI_Alltoallv(out, counts, offsets, MPI_BYTE, in, own, offsets, MPI_BYTE, WORLD);
    MPI_Allgatherv(out, counts[rank], MPI_BYTE, in, counts, offsets, MPI_BYTE, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_BYTE, MPI_BOR, WORLD);
    const MPI_Datatype types[RANKS] = {MPI_BYTE, MPI_BYTE, MPI_BYTE, MPI_BYTE};
    MPI_Alltoallw(out, counts, offsets, types, in, own, offsets, types, WORLD);
}

/* One message is on its way at a time, so the wildcards have no choice. */
static void probes_and_wildcards(void)
{
    MPI_Status status;
    MPI_Request request;
    for (int round = 0; round < 3; round++) {
        if (rank == 0) {
            MPI_Send(out, LARGE, MPI_BYTE, right, round, WORLD);
        }
        if (round == 0) {
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        }
        for (int found = round != 1; !found;) {
            MPI_Iprobe(left, round, WORLD, &found, &status);
        }
        MPI_Irecv(in, 2 * LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        int index;
        MPI_Waitany(1, &request, &index, &status);
        if (rank > 0) {
            MPI_Send(out, rank * LARGE / 2, MPI_BYTE, right, round, WORLD);
        }
    }
}

static void cancel(void)
{
    MPI_Request request;
    MPI_Irecv(in, LARGE, MPI_BYTE, left, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, NO_STATUS);
    MPI_Barrier(WORLD);
    MPI_Sendrecv(out, LARGE, MPI_BYTE, right, 0, in, LARGE, MPI_BYTE, left, 0, WORLD, NO_STATUS);
}

static void collectives(void)
{
    MPI_Bcast(in, LARGE, MPI_BYTE, 1, WORLD);
    MPI_Reduce(out, in, LARGE / 8, MPI_DOUBLE, MPI_SUM, 2, WORLD);
    MPI_Allreduce(out, in, SMALL, MPI_INT, MPI_MAX, WORLD);
    MPI_Gather(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, 3, WORLD);
    MPI_Scatter(out, SMALL, MPI_BYTE, in, SMALL, MPI_BYTE, 0, WORLD);
    MPI_Allgather(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, WORLD);
    MPI_Alltoall(out, SMALL, MPI_BYTE, in, SMALL, MPI_BYTE, WORLD);
    MPI_Reduce_scatter_block(out, in, SMALL, MPI_INT, MPI_SUM, WORLD);
}

/* SMPI has only direct messages for these. */
static void nonblocking_collectives(void)
{
    MPI_Request requests[2];
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Ibcast(in, LARGE, MPI_BYTE, 1, WORLD, &requests[0]);
    MPI_Ireduce(out, in + LARGE, SMALL, MPI_INT, MPI_SUM, 2, WORLD, &requests[1]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Wait(&requests[1], NO_STATUS);
    MPI_Iallreduce(out, in, SMALL, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Ialltoall(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Igather(out, SMALL, MPI_BYTE, in, SMALL, MPI_BYTE, 3, WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Iscatter(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, 3, WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Iallgather(out, SMALL, MPI_BYTE, in, SMALL, MPI_BYTE, WORLD, &requests[0]);
    MPI_Wait(&requests[0], NO_STATUS);
    MPI_Scan(out, in, SMALL, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, SMALL, MPI_INT, MPI_SUM, WORLD);
}

static void in_place_and_derived_types(void)
{
    MPI_Datatype strided;
    MPI_Type_vector(1000, 25, 50, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 3, strided, right, 0, in, 3, strided, left, 0, WORLD, NO_STATUS);
    MPI_Bcast(in, 2, strided, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, SMALL, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, LARGE, MPI_BYTE, WORLD);
    MPI_Gather(rank ? out : MPI_IN_PLACE, SMALL, MPI_BYTE, in, SMALL, MPI_BYTE, 0, WORLD);
    MPI_Type_free(&strided);
}

/* The two rows have different work, which only their own communicators keep apart. */
static void rows_and_columns(void)
{
    MPI_Comm grid, row, column, copy;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    MPI_Comm_split(WORLD, rank % 2, -rank, &column);
    MPI_Comm_dup(row, &copy);
    for (int round = 0; round < 2; round++) {
        MPI_Bcast(in, (rank / 2 == round ? 4 : 1) * LARGE, MPI_BYTE, round, row);
        MPI_Barrier(copy);
    }
    MPI_Reduce(out, in, (1 + rank % 2) * LARGE, MPI_BYTE, MPI_BOR, 0, column);
    MPI_Sendrecv(out, LARGE, MPI_BYTE, rank / 2, 0, in, LARGE, MPI_BYTE, rank / 2, 0, column, NO_STATUS);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&column);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);
}

static void fences(void)
{
    MPI_Win window;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, RANKS * LARGE, MPI_BYTE, right, 0, RANKS * LARGE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Get(out, (rank + 1) * LARGE, MPI_BYTE, left, 0, (rank + 1) * LARGE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

#ifndef SMPI_H
/* 2 large messages, one after the other. */
static void matched_probe_and_freed_request(void)
{
    if (rank == 1 || rank == 2) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, NO_STATUS);
        MPI_Mrecv(in, LARGE, MPI_BYTE, &message, NO_STATUS);
    }
    if (rank < 2) {
        MPI_Request request;
        MPI_Isend(out, LARGE, MPI_BYTE, right, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
}

/* 2 large messages at once through each link, then 3 from rank 0. */
static void neighbours(void)
{
    MPI_Comm ring, star;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, ring);
    MPI_Dist_graph_create_adjacent(WORLD, rank > 0, (int[]){0}, (int[]){1}, rank ? 0 : 3, (int[]){1, 2, 3},
                                   (int[]){1, 1, 1}, MPI_INFO_NULL, 0, &star);
    MPI_Request request;
    MPI_Ineighbor_allgather(out, LARGE, MPI_BYTE, in, LARGE, MPI_BYTE, star, &request);
    MPI_Wait(&request, NO_STATUS);
}

/* Rank 3 sends 3 large messages to the other group and gets 1 back; Open MPI broadcasts to all 4 with 3 more. */
static void intercommunicator(void)
{
    MPI_Comm side, both, merged, copy;
    MPI_Comm_split(WORLD, rank == 3, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 3 ? 0 : 3, 9, &both);
    MPI_Bcast(in, LARGE, MPI_BYTE, rank == 3 ? MPI_ROOT : 0, both);
    if (rank == 2) {
        MPI_Send(out, LARGE, MPI_BYTE, 0, 0, both);
    } else if (rank == 3) {
        MPI_Recv(in, LARGE, MPI_BYTE, 2, 0, both, NO_STATUS);
    }
    MPI_Intercomm_merge(both, rank != 3, &merged);
    MPI_Request request;
    MPI_Comm_idup(merged, &copy, &request);
    MPI_Wait(&request, NO_STATUS);
    MPI_Bcast(in, LARGE, MPI_BYTE, 0, copy);
}

/* 3 large puts into rank 0 at once; then rank 1 gets 1 and accumulates 1, in 20 pieces. */
static void epochs_and_locks(void)
{
    MPI_Win window;
    MPI_Group world, partners;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_group(WORLD, &world);
    (rank ? MPI_Group_incl : MPI_Group_excl)(world, 1, (int[]){0}, &partners);
    if (rank == 0) {
        MPI_Win_post(partners, 0, window);
        MPI_Win_wait(window);
    } else {
        MPI_Win_start(partners, 0, window);
        MPI_Put(out, LARGE, MPI_BYTE, 0, rank * LARGE, LARGE, MPI_BYTE, window);
        MPI_Win_complete(window);
    }
    if (rank == 1) {
        MPI_Request request;
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, window);
        MPI_Rget(out, LARGE, MPI_BYTE, 2, 0, LARGE, MPI_BYTE, window, &request);
        MPI_Wait(&request, NO_STATUS);
        for (int piece = 0; piece < 20; piece++) {
            MPI_Accumulate(out, LARGE / 80, MPI_INT, 2, 0, LARGE / 80, MPI_INT, MPI_SUM, window);
        }
        MPI_Win_unlock(2, window);
    }
    MPI_Win_free(&window);
}
#endif

#define FAMILY(function) {#function, function}

static const struct {
    const char *name;
    void (*run)(void);
} families[] = {
    FAMILY(send_modes),
    FAMILY(persistent_ring),
    FAMILY(polling_and_uneven_collectives),
    FAMILY(probes_and_wildcards),
    FAMILY(cancel),
    FAMILY(collectives),
    FAMILY(nonblocking_collectives),

    FAMILY(in_place_and_derived_types),
    FAMILY(rows_and_columns),
    FAMILY(fences),
#ifndef SMPI_H
    FAMILY(matched_probe_and_freed_request),
    FAMILY(neighbours),
    FAMILY(intercommunicator),
    FAMILY(epochs_and_locks),
#endif
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    left = (rank + RANKS - 1) % RANKS;
    right = (rank + 1) % RANKS;
    int status = EXIT_FAILURE;
    for (size_t i = 0; argc > 1 && i < sizeof families / sizeof families[0]; i++) {
        if (strcmp(argv[1], families[i].name) == 0) {
            const double start = MPI_Wtime();
            families[i].run();
            printf("%.9f\n", MPI_Wtime() - start);
            status = EXIT_SUCCESS;
        }
    }
    MPI_Finalize();
    return status;
}

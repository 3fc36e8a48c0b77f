/* timed_collectives TURNS OPERATION:BYTES...: makes each call so many times, and prints the median seconds of one.
 * An operation is allreduce, bcast, alltoall, or halo: an exchange with both neighbours in a ring, round a pause. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES = 4 << 20,
    MOST_TURNS = 64,
    PAUSED_BYTES_PER_US = 8 /* so that the pause is about as long as the exchange at 100 Mbit/s */
};

/* MPICH spins, and the ranks outnumber the cores. */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*next)(void *worker);
    if (!next) {
        *(void **)&next = dlsym(RTLD_NEXT, "ucp_worker_progress");
    }
    const unsigned events = next(worker);
    if (events == 0) {
        sched_yield();
    }
    return events;
}

static void run(const char *operation, int bytes, char *out, char *in, int rank, int ranks)
{
    if (strncmp(operation, "allreduce", 9) == 0) {
        MPI_Allreduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    } else if (strncmp(operation, "bcast", 5) == 0) {
        MPI_Bcast(out, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    } else if (strncmp(operation, "alltoall", 8) == 0) {
        MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    } else {
        MPI_Request requests[4];
        for (int side = 0; side < 2; side++) {
            const int step = side ? 1 : ranks - 1;
            MPI_Irecv(in + side * bytes, bytes, MPI_BYTE, (rank + ranks - step) % ranks, side, MPI_COMM_WORLD,
                      &requests[side]);
            MPI_Isend(out, bytes, MPI_BYTE, (rank + step) % ranks, side, MPI_COMM_WORLD, &requests[2 + side]);
        }
        usleep((useconds_t)(bytes / PAUSED_BYTES_PER_US));
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char *const out = calloc((size_t)ranks, MOST_BYTES);
    char *const in = calloc((size_t)ranks, MOST_BYTES);
    const long turns = strtol(argv[1], NULL, 10) % MOST_TURNS;
    for (int word = 2; word < argc; word++) {
        double seconds[MOST_TURNS];
        MPI_Barrier(MPI_COMM_WORLD);
        for (long turn = 0; turn < turns; turn++) {
            const double start = MPI_Wtime();
            run(argv[word], (int)strtol(strchr(argv[word], ':') + 1, NULL, 10), out, in, rank, ranks);
            MPI_Barrier(MPI_COMM_WORLD);
            seconds[turn] = MPI_Wtime() - start;
        }
        qsort(seconds, (size_t)turns, sizeof *seconds, ascending);
        if (rank == 0) {
            printf("%s %.6f\n", argv[word], seconds[turns / 2]);
        }
    }
    free(out);
    free(in);
    return MPI_Finalize();
}

/* Prints the nanoseconds per MPI call of a few patterns on 2 ranks: the median of many short batches. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCHES = 101,
    ROUNDS = 1000,
    LONG_COUNT = 512
};

static int peer;
static MPI_Request never;

static int exchange_with(int partner, int count)
{
    static double out[2][LONG_COUNT];
    static double in[2][LONG_COUNT];
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++) {
        MPI_Irecv(in[side], count, MPI_DOUBLE, partner, side, MPI_COMM_WORLD, &requests[side]);
    }
    for (int side = 0; side < 2; side++) {
        MPI_Isend(out[side], count, MPI_DOUBLE, partner, side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
    return 5;
}

/* No waiting hides any of the cost here. */
static int null_partners(void)
{
    return exchange_with(MPI_PROC_NULL, 1);
}

static int halo_and_allreduce(void)
{
    double residual = 0;
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1 + exchange_with(peer, 1);
}

static int exchange_of_4_kb(void)
{
    return exchange_with(peer, LONG_COUNT);
}

static int failed_poll(void)
{
    int done;
    MPI_Test(&never, &done, MPI_STATUS_IGNORE);
    return 1;
}

static int by_value(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static void measure(const char *name, int (*pattern)(void))
{
    double costs[BATCHES];
    MPI_Barrier(MPI_COMM_WORLD);
    for (int batch = 0; batch < BATCHES; batch++) {
        const double start = MPI_Wtime();
        int calls = 0;
        for (int round = 0; round < ROUNDS; round++) {
            calls += pattern();
        }
        costs[batch] = (MPI_Wtime() - start) / calls;
    }
    qsort(costs, BATCHES, sizeof costs[0], by_value);
    if (peer == 1) {
        printf("%s %.1f\n", name, costs[BATCHES / 2] * 1e9);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer = 1 - peer;
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, 99, MPI_COMM_WORLD, &never);
    measure("null-partners", null_partners);
    measure("halo", halo_and_allreduce);
    measure("4-kB", exchange_of_4_kb);
    measure("failed-poll", failed_poll);
    MPI_Cancel(&never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}

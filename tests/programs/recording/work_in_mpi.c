/* work_in_mpi operation|column|polls|spins: work that MPI does inside its calls, and polls between work. On 2 ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    COUNT = 1 << 17,
    STRIDE = 16,
    TURNS = 10
};

static double spread[COUNT * STRIDE], packed[COUNT];
static double own_seconds;

static double cpu_seconds(void)
{
    struct timespec now;
    (clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void spend(double seconds)
{
    const double end = cpu_seconds() + seconds;
    while (cpu_seconds() < end) {
    }
    own_seconds += seconds;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void slow_operation(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)type;
    spend(0.1e-6 * *count);
}

/* The fastest that this core packs and unpacks the column, with no message. */
static double time_packing(MPI_Datatype column)
{
    double best = 1e9;
    for (int turn = 0; turn < TURNS; turn++) {
        const double start = cpu_seconds();
        MPI_Pack(spread, 1, column, packed, sizeof packed, &(int){0}, MPI_COMM_WORLD);
        MPI_Unpack(packed, sizeof packed, &(int){0}, spread, 1, column, MPI_COMM_WORLD);
        const double seconds = cpu_seconds() - start;
        best = seconds < best ? seconds : best;
    }
    return best;
}

/* Rank 1 sends late, so that every poll of rank 0's fails. */
static void receive_round_work(int rank, int polls_meanwhile)
{
    MPI_Request request;
    int is_done = 0;
    if (rank == 0) {
        MPI_Irecv(spread, COUNT, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);
    }
    for (int turn = 0; rank == 0 && turn < TURNS; turn++) {
        spend(0.001);
        if (polls_meanwhile) {
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        }
    }
    MPI_Send(NULL, 0, MPI_BYTE, rank ? MPI_PROC_NULL : 1, 1, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, rank ? 0 : MPI_PROC_NULL, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(spread, COUNT, MPI_DOUBLE, rank ? 0 : MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    while (rank == 0 && !is_done) {
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

/* Prints the seconds of that work on rank 0. */
int main(int argc, char **argv)
{
    int rank;
    MPI_Op operation;
    MPI_Datatype column;
    memset(spread, 1, sizeof spread);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(slow_operation, 1, &operation);
    MPI_Type_vector(COUNT, 1, STRIDE, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    if (strcmp(argv[1], "operation") == 0) {
        for (int turn = 0; turn < TURNS; turn++) {
            MPI_Allreduce(spread, packed, COUNT, MPI_DOUBLE, operation, MPI_COMM_WORLD);
        }
    } else if (strcmp(argv[1], "column") == 0) {
        for (int turn = 0; turn < 10 * TURNS; turn++) {
            MPI_Sendrecv(spread, 1, column, 1 - rank, 0, spread + 1, 1, column, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        }
        own_seconds = 10 * TURNS * time_packing(column);
    } else {
        receive_round_work(rank, strcmp(argv[1], "polls") == 0);
    }
    if (rank == 0) {
        printf("%f\n", own_seconds);
    }
    return MPI_Finalize();
}

/* Prints, on each rank, what depends on state that a process has to itself, and on the results of collectives. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_RANKS = 16
};

int count_in_library(int amount);

int rank;
long error = 5; /* the C library has a function of this name */
static int ranks;
static _Thread_local int per_thread;
static int arrived[2];

static void say_goodbye(void)
{
    MPI_Finalize();
    printf("%d left\n", rank);
}

static void use_hidden_state(void)
{
    char words[] = "one two three";
    srand(7);
    srand48(rank);
    const char *const first = strtok(words, " ");
    for (int round = 0; round < 3; round++) {
        const int next = (rank + 1) % ranks;
        error += rank + rand() % 100 + lrand48() % 10 + count_in_library(rank);
        per_thread += rank;
        MPI_Sendrecv(&per_thread, 1, MPI_INT, next, 0, &arrived[round % 2], 1, MPI_INT, MPI_ANY_SOURCE, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Pcontrol(round);
    }
    MPI_Status status;
    MPI_Sendrecv_replace(&arrived[0], 1, MPI_INT, rank, 4, rank, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    printf("%d heard from %d with tag %d\n", rank, status.MPI_SOURCE, status.MPI_TAG);
    MPI_Sendrecv_replace(&arrived[1], 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    printf("%d has %ld %d %d %d %s %s\n", rank, error, per_thread, arrived[0], arrived[1], first, strtok(NULL, " "));
}

static void print_list(const char *name, const int *values, int count)
{
    unsigned sum = 0;
    for (int i = 0; i < count; i++) {
        sum = 31 * sum + (unsigned)values[i];
    }
    printf("%d %s %u\n", rank, name, sum);
}

static void use_collectives(void)
{
    int out[3 * MOST_RANKS] = {0}, in[3 * MOST_RANKS] = {0}, counts[MOST_RANKS], offsets[MOST_RANKS];
    for (int i = 0; i < 2 * ranks; i++) {
        out[i] = 100 * rank + i;
        counts[i / 2] = 1 + i / 2 % 2;
        offsets[i / 2] = 3 * (i / 2);
        in[i] = -rank;
    }
    MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);
    print_list("allgatherv", in, 3 * ranks);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, out, 2, MPI_INT, MPI_COMM_WORLD);
    print_list("allgather", out, 2 * ranks);
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, MPI_COMM_WORLD);
    print_list("alltoall", in, 2 * ranks);
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Gather(in + rank, 2, MPI_INT, out, 1, spaced, ranks - 2, MPI_COMM_WORLD);
    print_list("gather", out, 2 * ranks);
    MPI_Scatter(out, 1, spaced, in, 2, MPI_INT, ranks - 2, MPI_COMM_WORLD);
    print_list("scatter", in, 2);
    MPI_Bcast(in, 1, spaced, 0, MPI_COMM_WORLD);
    print_list("bcast", in, 3);
    MPI_Type_free(&spaced);
    MPI_Allreduce(MPI_IN_PLACE, out, ranks, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    print_list("allreduce", out, ranks);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : in, in, 2, MPI_INT, MPI_MAX, 1, MPI_COMM_WORLD);
    print_list("reduce", in, 2);
}

static void make_grids(void)
{
    for (int count = 1 + rank; count <= 400; count += ranks) {
        int sides[5] = {0, 0, 0, count % 2 ? 0 : 2, 0};
        MPI_Dims_create(count, 2, sides);
        MPI_Dims_create(count, 3, sides + 2);
        print_list("grids", sides, 5);
    }
}

int main(int argc, char **argv)
{
    const int option = getopt(argc, argv, "x:");
    const char *const value = optarg;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (option != 'x' || ranks < 3 || ranks > MOST_RANKS / 2) {
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    atexit(say_goodbye);
    printf("%d was given %s\n", rank, value);
    use_hidden_state();
    use_collectives();
    make_grids();
    exit(0);
}

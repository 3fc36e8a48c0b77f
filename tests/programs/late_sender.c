/* late_sender ROUNDS: four ranks with a known imbalance, a known late sender, and nested regions. Tests find lines by
 * their comments. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    VALUES = 1000
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void work(double seconds)
{
    const double end = cpu_seconds() + seconds;
    while (cpu_seconds() < end) {
    }
}

static __attribute__((noinline)) double agree(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); /* agrees */
    return value;
}

static inline __attribute__((always_inline)) void hand_over(int rank)
{
    static double values[VALUES];
    if (rank == 0) {
        work(0.02);
        MPI_Send(values, VALUES, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); /* sends late */
    } else if (rank == 1) {
        MPI_Recv(values, VALUES, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* waits */
        work(0.01);
    }
}

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    /* This keeps dperf from sampling, whose cost would pass for work here and then be taken out. */
    signal(SIGURG, ignore);
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < atoi(argv[1]); round++) {
        MPI_Pcontrol(1, "round");
        MPI_Pcontrol(1, "uneven <b>work</b>");
        work(0.01 * (rank + 1));
        agree(rank); /* ends the uneven work */
        MPI_Pcontrol(-1, "uneven <b>work</b>");
        hand_over(rank); /* hands over */
        agree(round);    /* ends the round */
        MPI_Pcontrol(-1, "round");
    }
    MPI_Finalize();
    return 0;
}

/* solves SECONDS: three solves that converge after 459, 69 and 230 sweeps, and then a message whose size says how often
 * they would fit in that time. Its lines are named by hints. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 400000
};

static double values[COUNT];

static void solve(double tolerance)
{
    for (int i = 0; i < COUNT; i++) {
        values[i] = 1;
    }
    double change = 1;
    while (change > tolerance) { /* the solve */
        change = 0;
        for (int i = 0; i < COUNT; i++) {
            values[i] *= 0.99;
            change += values[i] / COUNT;
        }
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    solve(0.01);
    solve(0.5);
    solve(0.1);
    const double seconds = MPI_Wtime() - start;
    const int rounds = (int)(atof(argv[1]) / seconds) + 1; /* the rounds */
    char *const results = calloc((size_t)rounds, 1);
    MPI_Bcast(results, rounds, MPI_CHAR, 0, MPI_COMM_SELF);
    printf("seconds %g\n", seconds);
    free(results);
    return MPI_Finalize();
}

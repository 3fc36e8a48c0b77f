/* Skipped iterations leave values that make NaNs, for which jn takes a hundredth of its usual time. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum {
    COUNT = 400,
    STEPS = 1000
};

static double steps_made[COUNT];
static double results[COUNT];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 1; step <= STEPS; step++) {
        for (int i = 0; i < COUNT; i++) {
            steps_made[i] += 1;
            results[i] = jn(500, 600 + sqrt(steps_made[i] - step));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%g\n", results[0]);
    return MPI_Finalize();
}

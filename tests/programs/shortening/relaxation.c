/* relaxation SIZE [FILE]: sweeps until a tolerance is met, and may write the result. Its lines are named by hints. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double sweep(double *values, int size)
{
    double change = 0;
    for (int i = 0; i < size; i++) { /* the sweep */
        values[i] *= 0.99;
        change += values[i];
    }
    return change / size;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int size = atoi(argv[1]);
    double *const values = malloc((size_t)size * sizeof *values);
    for (int i = 0; i < size; i++) {
        values[i] = 1;
    }
    double change = 1;
    for (int step = 0; step < 600 && change > 0.01; step++) { /* the steps */
        change = sweep(values, size);
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    FILE *const result = argc > 2 ? fopen(argv[2], "a") : NULL;
    if (result) {
        fprintf(result, "%.3f\n", change);
        fclose(result);
    }
    free(values);
    return MPI_Finalize();
}

/* A loop that waits for memory: each rank streams three arrays of its own, and sends nothing.
 *
 * Usage: stream [MEGABYTES [SWEEPS]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    const long count = (argc > 1 ? atol(argv[1]) : 192) * 1000000 / (3 * (long)sizeof(double));
    const int sweeps = argc > 2 ? atoi(argv[2]) : 200;
    double *const sums = malloc((size_t)count * sizeof *sums);
    double *const a = malloc((size_t)count * sizeof *a);
    double *const b = malloc((size_t)count * sizeof *b);
    for (long i = 0; i < count; i++) {
        sums[i] = 0;
        a[i] = 1;
        b[i] = 2;
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (long i = 0; i < count; i++) {
            sums[i] = a[i] + sweep * b[i];
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("sum %g, time: %.4f s\n", sums[count / 2], MPI_Wtime() - start);
    free(sums);
    free(a);
    free(b);
    MPI_Finalize();
    return 0;
}

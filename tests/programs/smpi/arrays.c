/* Arrays from one allocator, of which only some may be shared, and a loop whose work differs by rank through data.
 * Each rank prints where its arrays are. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LENGTH = 20000,
    HEAVY_RANK = 5,
    HEAVY_FACTOR = 8
};

static void *allocate(size_t size)
{
    void *const memory = calloc(LENGTH, size);
    if (!memory) {
        exit(1);
    }
    return memory;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double *const values = allocate(sizeof(double));
    double *const results = allocate(sizeof(double));
    int *const lengths = allocate(sizeof(int));
    double *const sizes = allocate(sizeof(double));
    double *const copied = allocate(sizeof(double));
    double *const sent = allocate(sizeof(double));
    for (int i = 0; i < LENGTH; i++) {
        lengths[i] = rank == HEAVY_RANK ? 20 * HEAVY_FACTOR : 20;
        copied[i] = sent[i] = 1 + rank;
    }
    for (int step = 0; step < 10; step++) {
        for (int i = 0; i < LENGTH; i++) { /* uneven */
            for (int j = 0; j < lengths[i]; j++) {
                results[i] += values[j] / (j + 1.5);
            }
        }
        for (int i = 0; i < LENGTH; i++) { /* even */
            values[i] = 1 + 0.001 * results[i];
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    /* Two arrays steer only by way of a copy and of a message. */
    double count = 0;
    memcpy(sizes, copied, LENGTH * sizeof *sizes);
    MPI_Sendrecv(sent, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &count, 1, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(values, (int)(sizes[7] + count), MPI_DOUBLE, rank, 1, results, LENGTH, MPI_DOUBLE, rank, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("values %p\nresults %p\nlengths %p\nsizes %p\ncopied %p\nsent %p\n", (void *)values, (void *)results,
           (void *)lengths, (void *)sizes, (void *)copied, (void *)sent);
    MPI_Finalize();
    free(values);
    free(results);
    free(lengths);
    free(sizes);
    free(copied);
    free(sent);
    return 0;
}

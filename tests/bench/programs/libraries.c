/* libraries dgemm|fft ORDER ROUNDS: a ring of block products, or a two-dimensional FFT by rows with a transpose. */
#include <cblas.h>
#include <fftw3.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double ring(int order, int rounds, int rank, int ranks)
{
    const int cells = order * order;
    double *const own = malloc(3 * (size_t)cells * sizeof *own);
    double *const passing = own + cells;
    double *const product = passing + cells;
    for (int i = 0; i < 3 * cells; i++) {
        own[i] = 1.0 / (i % 7 + 1);
    }
    for (int round = 0; round < rounds; round++) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, order, order, order, 1, own, order, passing, order, 1,
                    product, order);
        MPI_Sendrecv_replace(passing, cells, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    const double first = product[0];
    free(own);
    return first;
}

static double transform(int order, int rounds, int ranks)
{
    const int rows = order / ranks;
    const int count = 2 * rows * order;
    double *const data = fftw_alloc_real((size_t)count);
    double *const packed = fftw_alloc_real((size_t)count);
    const fftw_plan plan = fftw_plan_many_dft(1, &order, rows, (fftw_complex *)data, NULL, 1, order,
                                              (fftw_complex *)packed, NULL, rows, 1, FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < count; i++) {
        data[i] = i % 5;
    }
    for (int round = 0; round < 2 * rounds; round++) {
        fftw_execute(plan);
        MPI_Alltoall(packed, count / ranks, MPI_DOUBLE, data, count / ranks, MPI_DOUBLE, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++) {
            data[i] = data[i] / order + 1;
        }
    }
    const double first = data[0];
    fftw_destroy_plan(plan);
    fftw_free(data);
    fftw_free(packed);
    return first;
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int order = atoi(argv[2]);
    const int rounds = atoi(argv[3]);
    printf("%g\n", strcmp(argv[1], "dgemm") == 0 ? ring(order, rounds, rank, ranks) : transform(order, rounds, ranks));
    return MPI_Finalize();
}

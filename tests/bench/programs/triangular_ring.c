/* triangular_ring ORDER: a lower triangular matrix times a full one, whose panels pass round a ring. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double *filled(size_t count, double value)
{
    double *const values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
    return values;
}

/* This rank has every `stride`th row of the triangle, from `first` on. */
static void multiply(int n, int width, int first, int stride, const double *lower, const double *panel, double *product)
{
    for (int i = first; i < n; i += stride) {
        for (int k = 0; k <= i; k++) {
            for (int j = 0; j < width; j++) {
                product[(size_t)(i / stride) * n + j] +=
                    lower[(size_t)(i / stride) * n + k] * panel[(size_t)k * width + j];
            }
        }
    }
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int width = (argc > 1 ? atoi(argv[1]) : 1000) / ranks;
    const int n = width * ranks;
    double *const lower = filled((size_t)width * n, 1);
    double *const panel = filled((size_t)width * n, 2);
    double *const product = filled((size_t)width * n, 0);
    for (int shift = 0; shift < ranks; shift++) {
        multiply(n, width, rank, ranks, lower, panel, product + (rank + shift) % ranks * width);
        MPI_Sendrecv_replace(panel, width * n, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, (rank + 1) % ranks, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    const int is_right = product[(size_t)width * n - 1] == 2.0 * (n - ranks + rank + 1);
    puts(is_right ? "right" : "wrong");
    MPI_Finalize();
    return is_right ? 0 : 1;
}

/* Distributed matrix product C = A B. Each rank owns a band of rows of all three, and the bands of B travel round a
 * ring.
 *
 * Usage: matmul [ORDER]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int first_row(int n, int rank, int ranks)
{
    return (int)((long)n * rank / ranks);
}

static double *new_matrix(int rows, int columns)
{
    double *matrix = malloc(((size_t)rows * columns + 1) * sizeof *matrix);
    if (!matrix) {
        fprintf(stderr, "matmul: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return matrix;
}

/* A[i][k] = i + k and B[k][j] = k - j, so that each entry of the product has a closed form. */
static void fill(int n, int first, int rows, double *a, double *b, double *c)
{
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < n; j++) {
            a[(size_t)i * n + j] = first + i + j;
            b[(size_t)i * n + j] = first + i - j;
            c[(size_t)i * n + j] = 0;
        }
    }
}

/* Adds the product of `depth` columns of A, from `offset` on, with the matching band of B. */
static void multiply_band(int n, int rows, int offset, int depth, const double *restrict a, const double *restrict b,
                          double *restrict c)
{
    for (int i = 0; i < rows; i++) {
        for (int k = 0; k < depth; k++) {
            const double factor = a[(size_t)i * n + offset + k];
            for (int j = 0; j < n; j++) {
                c[(size_t)i * n + j] += factor * b[(size_t)k * n + j];
            }
        }
    }
}

static double summed_error(int n, int first, int rows, const double *c)
{
    const double sum = 0.5 * n * (n - 1.0);
    const double sum_of_squares = sum * (2.0 * n - 1) / 3;
    double error = 0;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < n; j++) {
            const double expected = sum_of_squares + sum * (first + i - j) - (double)n * (first + i) * j;
            error += fabs(c[(size_t)i * n + j] - expected);
        }
    }
    return error / (sum_of_squares + 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int n = argc > 1 ? atoi(argv[1]) : 2400;
    if (n < 1 || n > 40000) {
        if (rank == 0) {
            fprintf(stderr, "usage: matmul [ORDER], from 1 to 40000\n");
        }
        MPI_Finalize();
        return 2;
    }

    const int first = first_row(n, rank, ranks);
    const int rows = first_row(n, rank + 1, ranks) - first;
    const int most_rows = (n + ranks - 1) / ranks;
    double *a = new_matrix(rows, n);
    double *b = new_matrix(most_rows, n);
    double *incoming = new_matrix(most_rows, n);
    double *c = new_matrix(rows, n);
    fill(n, first, rows, a, b, c);

    for (int shift = 0; shift < ranks; shift++) {
        const int owner = (rank + shift) % ranks;
        const int offset = first_row(n, owner, ranks);
        const int depth = first_row(n, owner + 1, ranks) - offset;
        multiply_band(n, rows, offset, depth, a, b, c);
        if (shift + 1 < ranks) {
            MPI_Sendrecv(b, depth * n, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, incoming, most_rows * n, MPI_DOUBLE,
                         (rank + 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            double *const used = b;
            b = incoming;
            incoming = used;
        }
    }

    double error = summed_error(n, first, rows, c);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!(error < 1e-6)) {
        fprintf(stderr, "matmul: wrong result, error %g\n", error);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) {
        printf("matmul: order %d on %d ranks, error %.1e\n", n, ranks, error);
        fprintf(stderr, "time: %.6f s\n", MPI_Wtime() - start);
    }
    free(a);
    free(b);
    free(incoming);
    free(c);
    MPI_Finalize();
    return 0;
}

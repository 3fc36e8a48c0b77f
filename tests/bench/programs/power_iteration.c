/* power_iteration ROWS STEPS: the largest eigenvalue of a sparse matrix in compressed rows of uneven length. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_ROW = 64
};

typedef struct {
    int rows;
    int *starts;
    int *columns;
    double *values;
} matrix;

static matrix make_matrix(int rows, int first, int order)
{
    const size_t most = (size_t)rows * LONGEST_ROW;
    const matrix a = {rows, malloc(((size_t)rows + 1) * sizeof(int)), malloc(most * sizeof(int)),
                      malloc(most * sizeof(double))};
    int filled = 0;
    for (int row = 0; row < rows; row++) {
        a.starts[row] = filled;
        for (int k = 0; k < LONGEST_ROW / 2 + row % (LONGEST_ROW / 2); k++) {
            a.columns[filled] = (int)((first + row + 7919L * k * k) % order);
            a.values[filled++] = 1.0 / (k + 1);
        }
    }
    a.starts[rows] = filled;
    return a;
}

static double multiply(const matrix *a, const double *x, double *y)
{
    double squares = 0;
    for (int row = 0; row < a->rows; row++) {
        double sum = 0;
        for (int k = a->starts[row]; k < a->starts[row + 1]; k++) {
            sum += a->values[k] * x[a->columns[k]];
        }
        y[row] = sum;
        squares += sum * sum;
    }
    return squares;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int rows = (argc > 1 ? atoi(argv[1]) : 100000) / ranks;
    const int steps = argc > 2 ? atoi(argv[2]) : 100;
    const matrix a = make_matrix(rows, rank * rows, rows * ranks);
    double *const x = malloc((size_t)rows * (size_t)ranks * sizeof *x);
    double *const y = malloc((size_t)rows * sizeof *y);
    for (int i = 0; i < rows * ranks; i++) {
        x[i] = 1;
    }
    double norm = 0;
    for (int step = 0; step < steps; step++) {
        const double squares = multiply(&a, x, y);
        MPI_Allreduce(&squares, &norm, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        norm = sqrt(norm);
        for (int i = 0; i < rows; i++) {
            y[i] /= norm;
        }
        MPI_Allgather(y, rows, MPI_DOUBLE, x, rows, MPI_DOUBLE, MPI_COMM_WORLD);
    }
    printf("%g\n", norm);
    return MPI_Finalize();
}

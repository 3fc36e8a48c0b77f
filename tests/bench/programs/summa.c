/* SUMMA: a matrix product on a square grid of ranks, with broadcasts along its rows and columns.
 *
 *     summa ORDER [PRODUCTS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int share(int items, int parts, int part)
{
    return items / parts + (part < items % parts);
}

static void multiply(int rows, int columns, int depth, const double *restrict a, const double *restrict b,
                     double *restrict c)
{
    for (int i = 0; i < rows; i++) {
        for (int k = 0; k < depth; k++) {
            for (int j = 0; j < columns; j++) {
                c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
            }
        }
    }
}

static double *new_tile(int side, double value)
{
    double *const tile = malloc((size_t)side * side * sizeof *tile);
    if (!tile) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int i = 0; i < side * side; i++) {
        tile[i] = value;
    }
    return tile;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks, side = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    while (side * side < ranks) {
        side++;
    }
    const int order = argc > 1 ? atoi(argv[1]) : 0;
    const int products = argc > 2 ? atoi(argv[2]) : 1;
    if (side * side != ranks || order < side || order / side > 20000) {
        fputs("usage: summa ORDER [PRODUCTS], on a square number of ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Comm row, column;
    MPI_Comm_split(MPI_COMM_WORLD, rank / side, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % side, rank, &column);
    const int rows = share(order, side, rank / side), columns = share(order, side, rank % side),
              most = share(order, side, 0);
    double *a = new_tile(most, 1), *b = new_tile(most, 2), *c = new_tile(most, 0);
    double *a_panel = new_tile(most, 0), *b_panel = new_tile(most, 0);
    for (int stage = 0; stage < products * side; stage++) {
        const int root = stage % side, depth = share(order, side, root);
        double *const left = root == rank % side ? a : a_panel, *const right = root == rank / side ? b : b_panel;
        MPI_Bcast(left, rows * depth, MPI_DOUBLE, root, row);
        MPI_Bcast(right, depth * columns, MPI_DOUBLE, root, column);
        multiply(rows, columns, depth, left, right, c);
    }
    double corners = 0;
    MPI_Reduce(c, &corners, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("summa: mean entry %g\n", corners / ranks);
    }
    MPI_Finalize();
    return 0;
}

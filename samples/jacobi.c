/* Jacobi sweeps of the five-point Laplace stencil on a square grid, split into bands of rows with halo exchange.
 * The grid starts as the lowest sine mode, which every sweep shrinks by the same known factor.
 *
 * Usage: jacobi [SIZE [SWEEPS]]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;

/* This rank's rows of the grid, with a frame of one cell for the boundary and the halos. */
typedef struct {
    int size;
    int first;
    int rows;
    int above;
    int below;
} band;

static double *new_array(size_t count)
{
    double *array = malloc(count * sizeof *array);
    if (!array) {
        fprintf(stderr, "jacobi: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return array;
}

static void fill(const band *part, const double *mode, double *grid)
{
    const size_t width = part->size + 2;
    for (int i = 0; i < part->rows + 2; i++) {
        for (size_t j = 0; j < width; j++) {
            grid[i * width + j] = mode[part->first + i] * mode[j];
        }
    }
}

static void exchange_halos(const band *part, double *grid)
{
    const int width = part->size + 2;
    double *const last = grid + (size_t)part->rows * width;
    MPI_Request requests[4];
    MPI_Irecv(grid, width, MPI_DOUBLE, part->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(last + width, width, MPI_DOUBLE, part->below, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(grid + width, width, MPI_DOUBLE, part->above, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(last, width, MPI_DOUBLE, part->below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
}

static void sweep(int rows, int size, const double *restrict from, double *restrict to)
{
    const size_t width = size + 2;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= size; j++) {
            const size_t at = i * width + j;
            to[at] = 0.25 * (from[at - width] + from[at + width] + from[at - 1] + from[at + 1]);
        }
    }
}

static double summed_error(const band *part, const double *mode, double amplitude, const double *grid)
{
    const size_t width = part->size + 2;
    double error = 0;
    for (int i = 1; i <= part->rows; i++) {
        for (int j = 1; j <= part->size; j++) {
            error += fabs(grid[i * width + j] - amplitude * mode[part->first + i] * mode[j]);
        }
    }
    return error / part->size / part->size;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int size = argc > 1 ? atoi(argv[1]) : 2000;
    const int sweeps = argc > 2 ? atoi(argv[2]) : 1500;
    if (size < ranks || size > 1000000 || sweeps < 0) {
        if (rank == 0) {
            fprintf(stderr, "usage: jacobi [SIZE [SWEEPS]], with at least one row for each rank\n");
        }
        MPI_Finalize();
        return 2;
    }

    band part = {.size = size, .first = (int)((long)size * rank / ranks)};
    part.rows = (int)((long)size * (rank + 1) / ranks) - part.first;
    part.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    part.below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    double *mode = new_array(size + 2);
    for (int i = 0; i < size + 2; i++) {
        mode[i] = sin(pi * i / (size + 1));
    }
    double *grid = new_array((size_t)(part.rows + 2) * (size + 2));
    double *next = new_array((size_t)(part.rows + 2) * (size + 2));
    fill(&part, mode, grid);
    fill(&part, mode, next);

    for (int step = 0; step < sweeps; step++) {
        exchange_halos(&part, grid);
        sweep(part.rows, size, grid, next);
        double *const old = grid;
        grid = next;
        next = old;
    }

    const double amplitude = pow(cos(pi / (size + 1)), sweeps);
    double error = summed_error(&part, mode, amplitude, grid);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!(error < 1e-10)) {
        fprintf(stderr, "jacobi: wrong result, error %g\n", error);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) {
        printf("jacobi: %d x %d grid, %d sweeps on %d ranks, error %.1e\n", size, size, sweeps, ranks, error);
        fprintf(stderr, "time: %.6f s\n", MPI_Wtime() - start);
    }
    free(mode);
    free(grid);
    free(next);
    MPI_Finalize();
    return 0;
}

/* A periodic 2-D halo exchange with an allreduce in each step: the program on which traces are compared.
 *
 *     halo STEPS [SIDE]      each rank relaxes a square of SIDE x SIDE cells (default 128) */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DIRECTIONS = 4
};

/* The cell at `along` on an edge of the grid, `depth` cells in from the outside. */
static size_t edge_cell(int direction, int along, int depth, int side)
{
    const int across = direction % 2 ? side + 1 - depth : depth;
    return direction < 2 ? (size_t)across * (size_t)(side + 2) + (size_t)along + 1
                         : (size_t)(along + 1) * (size_t)(side + 2) + (size_t)across;
}

static void exchange(double *grid, double *edges, int side, const int *neighbours)
{
    double *const arrived = edges + DIRECTIONS * side;
    MPI_Request requests[2 * DIRECTIONS];
    for (int i = 0; i < DIRECTIONS * side; i++) {
        edges[i] = grid[edge_cell(i / side, i % side, 1, side)];
    }
    for (int i = 0; i < DIRECTIONS; i++) {
        MPI_Irecv(arrived + i * side, side, MPI_DOUBLE, neighbours[i], i ^ 1, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = 0; i < DIRECTIONS; i++) {
        MPI_Isend(edges + i * side, side, MPI_DOUBLE, neighbours[i], i, MPI_COMM_WORLD, &requests[DIRECTIONS + i]);
    }
    MPI_Waitall(2 * DIRECTIONS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < DIRECTIONS * side; i++) {
        grid[edge_cell(i / side, i % side, 0, side)] = arrived[i];
    }
}

/* Returns the sum of the new values. */
static double relax(const double *from, double *to, int side)
{
    const int width = side + 2;
    double sum = 0;
    for (int row = 1; row <= side; row++) {
        for (int cell = row * width + 1; cell <= row * width + side; cell++) {
            sum += to[cell] = (from[cell - 1] + from[cell + 1] + from[cell - width] + from[cell + width]) / 4;
        }
    }
    return sum;
}

static void find_neighbours(int rank, int ranks, int *neighbours)
{
    int shape[2] = {0, 0};
    MPI_Dims_create(ranks, 2, shape);
    const int row = rank / shape[1];
    const int column = rank % shape[1];
    neighbours[0] = (row + shape[0] - 1) % shape[0] * shape[1] + column;
    neighbours[1] = (row + 1) % shape[0] * shape[1] + column;
    neighbours[2] = row * shape[1] + (column + shape[1] - 1) % shape[1];
    neighbours[3] = row * shape[1] + (column + 1) % shape[1];
}

int main(int argc, char **argv)
{
    const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const int side = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 128;
    if (steps < 1 || side < 1 || side > 16384) {
        fputs("usage: halo STEPS [SIDE]\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    int rank;
    int ranks;
    int neighbours[DIRECTIONS];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    find_neighbours(rank, ranks, neighbours);

    const size_t cells = (size_t)(side + 2) * (size_t)(side + 2);
    double *const memory = malloc((2 * cells + 2 * (size_t)side * DIRECTIONS) * sizeof *memory);
    if (!memory) {
        return MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (size_t i = 0; i < 2 * cells; i++) {
        memory[i] = rank + 1;
    }
    double total = 0;
    for (long step = 0; step < steps; step++) {
        double *const from = memory + (size_t)(step % 2) * cells;
        exchange(from, memory + 2 * cells, side, neighbours);
        const double sum = relax(from, memory + (size_t)(1 - step % 2) * cells, side);
        MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0) {
        printf("mean %.6f\n", total / ranks / side / side);
    }
    free(memory);
    MPI_Finalize();
    return 0;
}

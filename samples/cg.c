/* Conjugate gradient on the five-point Poisson matrix of a square grid, split into bands of rows. The right-hand side
 * is made from a known solution, and the solver runs until its residual meets the tolerance.
 *
 * Usage: cg [SIZE [TOLERANCE]]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* This rank's rows of the grid. Every vector has a frame of one cell for the boundary and the halos. */
typedef struct {
    int size;
    int first;
    int rows;
    int above;
    int below;
} band;

static double *new_vector(const band *part)
{
    double *vector = calloc((size_t)(part->rows + 2) * (part->size + 2), sizeof *vector);
    if (!vector) {
        fprintf(stderr, "cg: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return vector;
}

static void fill_solution(const band *part, double *solution)
{
    const size_t width = part->size + 2;
    for (int i = 1; i <= part->rows; i++) {
        const double y = (part->first + i) / (part->size + 1.0);
        for (int j = 1; j <= part->size; j++) {
            const double x = j / (part->size + 1.0);
            solution[i * width + j] = 16 * x * (1 - x) * y * (1 - y) * (1 + x * y);
        }
    }
}

/* product = A vector */
static void apply_matrix(const band *part, double *vector, double *product)
{
    const int width = part->size + 2;
    double *const last = vector + (size_t)part->rows * width;
    MPI_Sendrecv(vector + width, width, MPI_DOUBLE, part->above, 0, last + width, width, MPI_DOUBLE, part->below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, width, MPI_DOUBLE, part->below, 1, vector, width, MPI_DOUBLE, part->above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 1; i <= part->rows; i++) {
        for (int j = 1; j <= part->size; j++) {
            const size_t at = (size_t)i * width + j;
            product[at] = 4 * vector[at] - vector[at - width] - vector[at + width] - vector[at - 1] - vector[at + 1];
        }
    }
}

static double dot(const band *part, const double *u, const double *v)
{
    const size_t width = part->size + 2;
    double sum = 0;
    for (size_t at = width; at < (part->rows + 1) * width; at++) {
        sum += u[at] * v[at];
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* v = alpha u + beta v */
static void combine(const band *part, double alpha, const double *u, double beta, double *v)
{
    const size_t width = part->size + 2;
    for (size_t at = width; at < (part->rows + 1) * width; at++) {
        v[at] = alpha * u[at] + beta * v[at];
    }
}

/* Solves A x = residual, from x = 0, and returns the number of iterations. */
static int solve(const band *part, double tolerance, double *residual, double *x)
{
    double *direction = new_vector(part);
    double *product = new_vector(part);
    combine(part, 1, residual, 0, direction);
    double norm = dot(part, residual, residual);
    const double goal = tolerance * tolerance * norm;
    const int limit = 20 * part->size;
    int iterations = 0;
    while (iterations < limit && norm > goal) {
        apply_matrix(part, direction, product);
        const double alpha = norm / dot(part, direction, product);
        combine(part, alpha, direction, 1, x);
        combine(part, -alpha, product, 1, residual);
        const double previous = norm;
        norm = dot(part, residual, residual);
        combine(part, 1, residual, norm / previous, direction);
        iterations++;
    }
    free(direction);
    free(product);
    return iterations;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int size = argc > 1 ? atoi(argv[1]) : 900;
    const double tolerance = argc > 2 ? atof(argv[2]) : 1e-8;
    if (size < ranks || size > 1000000 || !(tolerance >= 1e-12 && tolerance < 1)) {
        if (rank == 0) {
            fprintf(stderr, "usage: cg [SIZE [TOLERANCE]], with a row for each rank and a tolerance from 1e-12 to 1\n");
        }
        MPI_Finalize();
        return 2;
    }

    band part = {.size = size, .first = (int)((long)size * rank / ranks)};
    part.rows = (int)((long)size * (rank + 1) / ranks) - part.first;
    part.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    part.below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    double *solution = new_vector(&part);
    double *right_side = new_vector(&part);
    double *x = new_vector(&part);
    fill_solution(&part, solution);
    apply_matrix(&part, solution, right_side);
    const int iterations = solve(&part, tolerance, right_side, x);

    combine(&part, -1, solution, 1, x);
    const double error = sqrt(dot(&part, x, x) / dot(&part, solution, solution));
    if (!(error < 100 * tolerance)) {
        fprintf(stderr, "cg: wrong result, error %g after %d iterations\n", error, iterations);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) {
        printf("cg: %d x %d grid, %d iterations on %d ranks, error %.1e\n", size, size, iterations, ranks, error);
        fprintf(stderr, "time: %.6f s\n", MPI_Wtime() - start);
    }
    free(solution);
    free(right_side);
    free(x);
    MPI_Finalize();
    return 0;
}

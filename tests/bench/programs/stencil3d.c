/* stencil3d SIZE STEPS: a seven-point stencil on slabs of a cube. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define AT(x, y, z) (((size_t)(x) * (n + 2) + (y)) * (n + 2) + (z))

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int n = argc > 1 ? atoi(argv[1]) : 200;
    const int steps = argc > 2 ? atoi(argv[2]) : 100;
    const int planes = n / ranks;
    const int face = (n + 2) * (n + 2);
    const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    double *u = malloc(AT(planes + 2, 0, 0) * sizeof *u);
    double *v = malloc(AT(planes + 2, 0, 0) * sizeof *v);
    for (size_t i = 0; i < AT(planes + 2, 0, 0); i++) {
        u[i] = v[i] = 1.0 + (double)(i % 7);
    }
    for (int step = 0; step < steps; step++) {
        MPI_Sendrecv(&u[AT(1, 0, 0)], face, MPI_DOUBLE, below, 0, &u[AT(planes + 1, 0, 0)], face, MPI_DOUBLE, above, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&u[AT(planes, 0, 0)], face, MPI_DOUBLE, above, 1, u, face, MPI_DOUBLE, below, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (int x = 1; x <= planes; x++) {
            for (int y = 1; y <= n; y++) {
                for (int z = 1; z <= n; z++) {
                    v[AT(x, y, z)] = (u[AT(x - 1, y, z)] + u[AT(x + 1, y, z)] + u[AT(x, y - 1, z)] +
                                      u[AT(x, y + 1, z)] + u[AT(x, y, z - 1)] + u[AT(x, y, z + 1)]) /
                                     6;
                }
            }
        }
        double *const old = u;
        u = v;
        v = old;
    }
    printf("%g\n", u[AT(1, 1, 1)]);
    free(u);
    free(v);
    return MPI_Finalize();
}

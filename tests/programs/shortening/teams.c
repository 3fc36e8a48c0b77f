/* Loops that threads share out inside a parallel region. Their indexes are declared outside it. */
#include <mpi.h>
#include <stdio.h>

enum {
    CELLS = 200000
};

static double now[CELLS];
static double next[CELLS];

static void copy_back(int cells)
{
#pragma omp for
    for (int i = 0; i < cells; i++) {
        now[i] = next[i];
    }
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    const int cells = CELLS / argc;
    int i = 0;
    double sum = 0;
    for (int round = 0; round < 10; round++) {
#pragma omp parallel
        for (int step = 0; step < 20 * argc; step++) {
#pragma omp for nowait
            for (i = 1; i < cells; i++) {
                next[i] = (now[i - 1] + now[i] + 1) / 3;
            }
#pragma omp for reduction(+ : sum)
            for (i = 0; i < cells; i++) {
                sum += now[i] > 0;
            }
            copy_back(cells);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%g\n", sum);
    return MPI_Finalize();
}

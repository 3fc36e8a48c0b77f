/* late_pages: a loop is brief at first. Then it gets other bounds, and the first such call touches 128 MB of new pages.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 64,
    PAGE = 512
};

__attribute__((noinline)) static void mark(double *table, size_t rows, size_t pages)
{
    for (size_t row = 0; row < rows; row++) {
        for (size_t page = 0; page < pages; page++) {
            table[(row * pages + page) * PAGE + page % PAGE] = (double)page;
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double *const table = malloc((size_t)ROWS * PAGE * PAGE * sizeof *table);
    for (int step = 0; step < 1000; step++) {
        mark(table, step < 100 ? 8 * ROWS : ROWS, step < 100 ? (size_t)argc : PAGE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%g\n", table[0]);
    free(table);
    return MPI_Finalize();
}

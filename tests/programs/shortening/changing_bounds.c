/* Two loops whose inner bounds grow for a few calls only: one read from an array, one from a global in a helper. */
#include <mpi.h>
#include <stdio.h>

static double total;
static int width;

static void add_row(int row)
{
    for (int j = 0; j < width; j++) {
        total += 1.0 / (row + j + 1);
    }
}

static void by_array(const int *sizes)
{
    for (int i = 0; i < sizes[0]; i++) {
        for (int j = 0; j < sizes[1]; j++) {
            total += 1.0 / (i + j + 1);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 2000; step++) {
        width = step == 1500 ? 2000000 : 20;
        by_array((int[]){300, width});
        for (int i = 0; i < 300; i++) {
            add_row(i);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%g\n", total);
    return MPI_Finalize();
}

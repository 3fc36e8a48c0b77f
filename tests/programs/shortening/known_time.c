/* Loops whose time is what they tell counter_clock.c. The argument picks one. */
#include <mpi.h>
#include <stdint.h>
#include <string.h>

void spend(int64_t ns);

static void steps(int count, int trips, int64_t ns)
{
    for (int step = 0; step < count; step++) {
#pragma dperf shorten
        for (int i = 0; i < trips; i++) {
            spend(ns);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void triangle(int rows)
{
#pragma dperf shorten
    for (int row = 0; row < rows; row++) {
        spend(10 * (int64_t)row);
    }
}

/* Its key never repeats, and ten of its calls are a thousand times as long. */
static void spike(int count, int trips)
{
    for (int step = 0; step < count; step++) {
        const int64_t ns = step >= 9000 && step < 9010 ? 1000000 : 1000;
#pragma dperf shorten
        for (int i = 0; i < trips; i++) {
            spend(ns + 0 * step);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    spend(1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "short") == 0) {
        steps(5000, 100, 10000);
    } else if (strcmp(argv[1], "long") == 0) {
        steps(3, 100000, 20000);
    } else if (strcmp(argv[1], "triangle") == 0) {
        triangle(30000);
    } else {
        spike(20000, 64);
    }
    return MPI_Finalize();
}

/* A ring with a set-up, steps, a sum every tenth step and a restart file, whose calls have a closed form.
 *
 * Usage: production INPUT, a file with "steps N cells N"; production STEPS CELLS; or production END CELLS time
 */
#include "../recording/work.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SUM_PERIOD = 10,
    HALO = 16
};
static const double TIME_STEP = 0.25;
static const double SET_UP_SECONDS = 0.02;
static const double SECONDS_OF_CELL = 1e-7;

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    /* This keeps dperf from sampling, whose cost would pass for work here and then be taken out. */
    signal(SIGURG, ignore);
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char words[2][32] = {"", ""};
    FILE *const input = argc == 2 ? fopen(argv[1], "r") : NULL;
    const int has_words = input && fscanf(input, "steps %31s cells %31s", words[0], words[1]) == 2;
    /* A run that finds the restart file of another would resume from it. */
    if ((argc == 2 && !has_words) || fopen("restart", "r")) {
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    const double end = strtod(has_words ? words[0] : argv[1], NULL) / (argc == 4 ? TIME_STEP : 1);
    const long cells = strtol(has_words ? words[1] : argv[2], NULL, 10) / ranks;
    double *const field = calloc((size_t)cells + HALO, sizeof *field);
    work(SET_UP_SECONDS);
    MPI_Barrier(MPI_COMM_WORLD);
    for (long step = 1; (double)step <= end; step++) {
        work(SECONDS_OF_CELL * (double)cells);
        MPI_Sendrecv(field, HALO, MPI_DOUBLE, (rank + 1) % ranks, 0, field + cells, HALO, MPI_DOUBLE,
                     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (step % SUM_PERIOD == 0) {
            MPI_Allreduce(MPI_IN_PLACE, field, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *const restart = fopen("restart", "w");
    free(field);
    MPI_Finalize();
    return !restart || fclose(restart);
}

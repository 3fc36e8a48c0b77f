/* Preloaded into a real run, it times each rank from leaving MPI_Init to entering MPI_Finalize, which is what dperf
 * predicts, and leaves every other call alone. Each rank appends its seconds to the file that STOPWATCH_FILE names. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double start;

int MPI_Init(int *argc, char ***argv)
{
    const int status = PMPI_Init(argc, argv);
    start = PMPI_Wtime();
    return status;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const int status = PMPI_Init_thread(argc, argv, required, provided);
    start = PMPI_Wtime();
    return status;
}

int MPI_Finalize(void)
{
    const double seconds = PMPI_Wtime() - start;
    const char *const path = getenv("STOPWATCH_FILE");
    FILE *const file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%.6f\n", seconds);
        fclose(file);
    }
    return PMPI_Finalize();
}

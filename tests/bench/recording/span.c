/* Preloaded into any MPI program, appends to the file $SPAN_FILE the seconds from MPI_Init to MPI_Finalize. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double started;

int PMPI_Init(int *argc, char ***argv)
{
    const int result = ((__typeof__(&PMPI_Init))dlsym(RTLD_NEXT, "PMPI_Init"))(argc, argv);
    started = PMPI_Wtime();
    return result;
}

int PMPI_Finalize(void)
{
    FILE *const file = fopen(getenv("SPAN_FILE"), "a");
    fprintf(file, "%.6f\n", PMPI_Wtime() - started);
    fclose(file);
    return ((__typeof__(&PMPI_Finalize))dlsym(RTLD_NEXT, "PMPI_Finalize"))();
}

int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}

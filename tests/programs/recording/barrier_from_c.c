#include <mpi.h>

void barrier_from_c(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

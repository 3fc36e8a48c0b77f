/* MPI_Wtime counts the work that was skipped, so that a program which fits its work to a time does about as much. */
#include "runtime/mpi/wrapper.h"
#include "runtime/native/sampler_calls.h"

/* A tool between the program and MPI may call one name from the other. */
static double with_skipped_time(double (*read)(void))
{
    static DPERF_THREAD_LOCAL bool is_reading;
    const bool is_outermost = !is_reading;
    is_reading = true;
    const double seconds = read();
    is_reading = !is_outermost;
    return is_outermost ? seconds + dperf_skipped_seconds() : seconds;
}

DPERF_INTERPOSER double MPI_Wtime(void)
{
    DECLARE_NEXT(MPI_Wtime, MPI_Wtime);
    return with_skipped_time(next);
}

DPERF_INTERPOSER double PMPI_Wtime(void)
{
    DECLARE_NEXT(PMPI_Wtime, PMPI_Wtime);
    return with_skipped_time(next);
}

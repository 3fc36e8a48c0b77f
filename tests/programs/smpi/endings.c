/* endings HOW: rank 2 ends the run in that way, or else makes it hang. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *const how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "usage") == 0) {
        return 2;
    }
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2 && strcmp(how, "abort") == 0) {
        MPI_Abort(MPI_COMM_WORLD, 7);
    } else if (rank == 2 && strcmp(how, "exit") == 0) {
        exit(0);
    } else if (rank == 2 && strcmp(how, "crash") == 0) {
        raise(SIGSEGV);
    } else if (rank == 2 && strcmp(how, "stop") == 0) {
        raise(SIGTERM);
    } else if (rank == 2 && strcmp(how, "deadlock") == 0) {
        MPI_Recv(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 2 && strcmp(how, "unsupported") == 0) {
        MPI_Comm copy;
        MPI_Request request;
        MPI_Comm_idup(MPI_COMM_SELF, &copy, &request);
    }
    MPI_Finalize();
    return rank == 2 && strcmp(how, "late") == 0 ? 3 : 0;
}

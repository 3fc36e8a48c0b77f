/* Stretches of known length, each ended by a call of its own, in which rank 0 is the one to look at. */
#include "work.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TOUCHED_BYTES = 1 << 20
};

static int rank;
static int token;

/* Rank 0 gets a request that completes after 0.2 s. */
static MPI_Request late_message(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Irecv(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    } else if (rank == 1) {
        usleep(200000);
        MPI_Send(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    return request;
}

static void polls(void)
{
    int index;
    MPI_Request request = late_message();
    for (int done = 0; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    request = late_message();
    for (int done = 0; !done; usleep(done ? 0 : 500)) {
        MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
    }
    request = late_message();
    for (int done = 0, pieces = 0; !done; pieces++) {
        if (pieces < 10) {
            work(0.002);
        }
        MPI_Testany(1, &request, &index, &done, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1) {
        polls();
    } else {
        work(0.05);
        MPI_Bcast(&token, 1, MPI_INT, 0, MPI_COMM_WORLD);
        usleep(100000);
        MPI_Barrier(MPI_COMM_WORLD);
        char *const memory = malloc(TOUCHED_BYTES);
        memset(memory, 1, TOUCHED_BYTES);
        MPI_Allreduce(MPI_IN_PLACE, memory, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        free(memory);
    }
    return MPI_Finalize();
}

/* On 4 ranks: each kind of call that OTF2 has records for, with sizes large enough that every one shows in the time. */
#include <mpi.h>

static char out[40000], in[40000];

static void exchange(int rank)
{
    const int next = (rank + 1) % 4, previous = (rank + 3) % 4;
    MPI_Request requests[3];
    MPI_Sendrecv(out, 3000, MPI_CHAR, next, 1, in, 3000, MPI_CHAR, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 9000, MPI_CHAR, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(out, 5000, MPI_CHAR, next, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Irecv(in + 9000, 1, MPI_CHAR, next, 99, MPI_COMM_WORLD, &requests[2]);
    MPI_Cancel(&requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Recv_init(in, 4000, MPI_CHAR, next, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 4000, MPI_CHAR, previous, 3, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    exchange(rank);
    const int sizes[] = {1000, 2000, 3000, 4000}, starts[] = {0, 5000, 10000, 15000};
    MPI_Request request;
    MPI_Allreduce(out, in, 2000, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Bcast(out, 6000, MPI_CHAR, 1, pair);
    MPI_Reduce(out, in, 3000, MPI_BYTE, MPI_BOR, 2, MPI_COMM_WORLD);
    MPI_Scan(out, in, 3000, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Exscan(out, in, 3000, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Gather(out, 2000, MPI_CHAR, in, 2000, MPI_CHAR, 3, MPI_COMM_WORLD);
    MPI_Scatterv(out, sizes, starts, MPI_CHAR, in, sizes[rank], MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Allgatherv(out, sizes[rank], MPI_CHAR, in, sizes, starts, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Reduce_scatter(out, in, sizes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Ialltoall(out, 2000, MPI_CHAR, in, 2000, MPI_CHAR, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(pair);
    return MPI_Finalize();
}

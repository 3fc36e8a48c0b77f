/* On 2 ranks, one thread makes synchronous sends and another the receives. Then the main thread computes
 * while another waits in MPI. */
#include "work.h"

#include <mpi.h>
#include <pthread.h>
#include <stddef.h>

enum {
    MESSAGES = 50
};

static int peer;

static void *send_all(void *unused)
{
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Ssend(&i, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    }
    return unused;
}

static void *receive_all(void *unused)
{
    for (int i = 0; i < MESSAGES; i++) {
        int value;
        MPI_Request request;
        MPI_Irecv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return unused;
}

static void *wait_for_the_end(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer = 1 - peer;
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, send_all, NULL);
    pthread_create(&threads[1], NULL, receive_all, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);

    pthread_create(&threads[0], NULL, wait_for_the_end, NULL);
    work(peer ? 0.2 : 0.1);
    MPI_Send(NULL, 0, MPI_INT, peer, 1, MPI_COMM_WORLD);
    pthread_join(threads[0], NULL);
    return MPI_Finalize();
}

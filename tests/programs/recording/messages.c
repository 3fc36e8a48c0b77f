/* Point-to-point calls and requests, on 2 ranks. */
#include "expect.h"

static int peer;

static void send_modes(void)
{
    static char attached[4096];
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Request requests[4];
    for (int tag = 0; tag < 4; tag++) {
        MPI_Irecv(in + 8 * tag, 8, MPI_DOUBLE, peer, tag, WORLD, &requests[tag]);
        EXPECT("Irecv comm=1 receive=%d/%d/64 new=%d", peer, tag, tag + 1);
    }
    MPI_Barrier(WORLD);
    EXPECT("Barrier comm=1");
    MPI_Send(out, 1, MPI_DOUBLE, peer, 0, WORLD);
    MPI_Ssend(out, 2, MPI_DOUBLE, peer, 1, WORLD);
    MPI_Bsend(out, 3, MPI_DOUBLE, peer, 2, WORLD);
    MPI_Rsend(out, 4, MPI_DOUBLE, peer, 3, WORLD);
    EXPECT("Send comm=1 send=%d/0/8\nSsend comm=1 send=%d/1/16", peer, peer);
    EXPECT("Bsend comm=1 send=%d/2/24\nRsend comm=1 send=%d/3/32", peer, peer);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    EXPECT("Waitall #1 got=%d/0/8 #2 got=%d/1/16 #3 got=%d/2/24 #4 got=%d/3/32", peer, peer, peer, peer);
    void *address;
    int size;
    MPI_Buffer_detach(&address, &size);
    EXPECT("Buffer_detach");
}

static void wildcards_and_null_partners(void)
{
    MPI_Status status;
    MPI_Sendrecv(out, 3, MPI_INT, peer, 5, in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    EXPECT("Sendrecv comm=1 send=%d/5/12 receive=%d/5/12 any-source any-tag", peer, peer);
    REQUIRE(status.MPI_SOURCE == peer && status.MPI_TAG == 5);
    MPI_Sendrecv_replace(in, 2, MPI_INT, MPI_PROC_NULL, 1, MPI_PROC_NULL, 1, WORLD, MPI_STATUS_IGNORE);
    EXPECT("Sendrecv_replace comm=1");
    MPI_Request requests[2];
    MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    EXPECT("Irecv comm=1 receive=-2/-1/36 new=1\nIrecv comm=1 new=2");
    MPI_Send(out, 1, MPI_INT, peer, 6, WORLD);
    EXPECT("Send comm=1 send=%d/6/4", peer);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT("Waitall #1 got=%d/6/4 #2", peer);
}

/* Both MPIs give small sends one handle between them. */
static void shared_handles(void)
{
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++) {
        MPI_Isend(out, 1, MPI_CHAR, i ? MPI_PROC_NULL : peer, 7, WORLD, &requests[i]);
    }
    EXPECT("Isend comm=1 send=%d/7/1 new=1\nIsend comm=1 new=2\nIsend comm=1 new=3", peer);
    REQUIRE(requests[1] == requests[2]);
    MPI_Recv(in, 1, MPI_CHAR, peer, 7, WORLD, MPI_STATUS_IGNORE);
    EXPECT("Recv comm=1 receive=%d/7/1", peer);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request moved = requests[1];
    MPI_Wait(&moved, MPI_STATUS_IGNORE);
    EXPECT("Wait #3\nWait #1\nWait #2");
}

static void persistent_and_inactive(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Recv_init(in, 4, MPI_DOUBLE, peer, 8, WORLD, &requests[1]);
    MPI_Send_init(out, 2, MPI_DOUBLE, peer, 8, WORLD, &requests[2]);
    EXPECT("Recv_init comm=1 receive=%d/8/32 new=1\nSend_init comm=1 send=%d/8/16 new=2", peer, peer);
    for (int round = 0; round < 2; round++) {
        int index = 0;
        int flag = 0;
        int indices[3];
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
        REQUIRE(index == MPI_UNDEFINED);
        MPI_Waitsome(3, requests, &index, indices, MPI_STATUSES_IGNORE);
        MPI_Testany(3, requests, &index, &flag, MPI_STATUS_IGNORE);
        MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
        MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
        EXPECT("Waitany\nWaitsome\nWaitall");
        MPI_Startall(2, requests + 1);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        EXPECT("Startall send=16 #1 #2\nWaitall #1 got=%d/8/16 #2", peer);
    }
    MPI_Request_free(&requests[1]);
    MPI_Request_free(&requests[2]);
    EXPECT("Request_free #1\nRequest_free #2");
}

static void post_second(MPI_Request requests[2])
{
    requests[0] = MPI_REQUEST_NULL;
    MPI_Irecv(in, 1, MPI_INT, peer, 9, WORLD, &requests[1]);
    MPI_Send(out, 1, MPI_INT, peer, 9, WORLD);
    EXPECT("Irecv comm=1 receive=%d/9/4 new=1\nSend comm=1 send=%d/9/4", peer, peer);
}

static void polls(void)
{
    static const char *const names[] = {"Test", "Testall", "Testany", "Testsome", "Request_get_status"};
    MPI_Request requests[2];
    for (int way = 0; way < 5; way++) {
        post_second(requests);
        int indices[2];
        for (int done = 0; !done;) {
            (void)(way == 0   ? MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE)
                   : way == 1 ? MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE)
                   : way == 2 ? MPI_Testany(2, requests, indices, &done, MPI_STATUS_IGNORE)
                   : way == 3 ? MPI_Testsome(2, requests, &done, indices, MPI_STATUSES_IGNORE)
                              : MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE));
        }
        EXPECT("%s #1 got=%d/9/4", names[way], peer);
    }
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    EXPECT("Wait");
}

static void probes(void)
{
    for (int tag = 10; tag < 12; tag++) {
        MPI_Send(out, tag, MPI_CHAR, peer, tag, WORLD);
        EXPECT("Send comm=1 send=%d/%d/%d", peer, tag, tag);
    }
    MPI_Message messages[2];
    MPI_Probe(peer, 10, WORLD, MPI_STATUS_IGNORE);
    EXPECT("Probe comm=1 receive=%d/10/10", peer);
    for (int found = 0; !found;) {
        MPI_Iprobe(MPI_ANY_SOURCE, 11, WORLD, &found, MPI_STATUS_IGNORE);
    }
    EXPECT("Iprobe comm=1 receive=%d/11/11 any-source", peer);
    MPI_Mprobe(peer, 10, WORLD, &messages[0], MPI_STATUS_IGNORE);
    for (int found = 0; !found;) {
        MPI_Improbe(peer, 11, WORLD, &found, &messages[1], MPI_STATUS_IGNORE);
    }
    EXPECT("Mprobe comm=1 receive=%d/10/10\nImprobe comm=1 receive=%d/11/11", peer, peer);
    MPI_Request request;
    MPI_Mrecv(in, 64, MPI_CHAR, &messages[1], MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 64, MPI_CHAR, &messages[0], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT("Mrecv comm=1 receive=%d/11/11\nImrecv comm=1 receive=%d/10/10 new=1", peer, peer);
    EXPECT("Wait #1 got=%d/10/10", peer);

    MPI_Irecv(in, 1, MPI_INT, peer, 99, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT("Irecv comm=1 receive=%d/99/4 new=1\nCancel #1\nWait #1 cancelled", peer);
}

/* A freed type's handle comes back for one of another size. The last is never started, and so needs no memory. */
static void derived_types(void)
{
    MPI_Datatype type;
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Sendrecv(out, 2, type, peer, 0, in, 2, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
        EXPECT("Sendrecv comm=1 send=%d/0/%d receive=%d/0/%d", peer, 16 * blocks, peer, 16 * blocks);
        MPI_Type_free(&type);
    }
    MPI_Type_contiguous(1 << 30, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Request request;
    MPI_Send_init(out, 3, type, peer, 0, WORLD, &request);
    MPI_Request_free(&request);
    EXPECT("Send_init comm=1 send=%d/0/12884901888 new=1\nRequest_free #1", peer);
    MPI_Type_free(&type);
}

static void errors_and_marks(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Send(out, 1, MPI_INT, 77, 0, WORLD) != MPI_SUCCESS);
    REQUIRE(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, WORLD) != MPI_SUCCESS);
    MPI_Pcontrol(1, "solve");
    MPI_Pcontrol(1, (const char *)8);
    MPI_Pcontrol(-1, "solve");
    EXPECT("Pcontrol 1 'solve'\nPcontrol 1 ''\nPcontrol -1 'solve'");
#if MPI_VERSION >= 4
    MPI_Sendrecv_c(out, 2, MPI_INT, peer, 1, in, 2, MPI_INT, peer, 1, WORLD, MPI_STATUS_IGNORE);
    EXPECT("Sendrecv comm=1 send=%d/1/8 receive=%d/1/8", peer, peer);
#endif
}

int main(void)
{
    begin();
    peer = 1 - rank;
    send_modes();
    wildcards_and_null_partners();
    shared_handles();
    persistent_and_inactive();
    polls();
    probes();
    derived_types();
    errors_and_marks();
    return end();
}

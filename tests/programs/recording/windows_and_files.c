/* One-sided calls, MPI-IO and a persistent collective, on 2 ranks. */
#include "expect.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#define MPI_Barrier_init MPIX_Barrier_init
#endif

static void active_target(MPI_Win window, int peer)
{
    MPI_Win_fence(0, window);
    MPI_Put(out, 2, MPI_INT, peer, 0, 2, MPI_INT, window);
    MPI_Get(in, 3, MPI_INT, peer, 4, 3, MPI_INT, window);
    MPI_Accumulate(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT("Win_fence comm=3\nPut comm=3 send=%d/0/8\nGet comm=3 receive=%d/0/12", peer, peer);
    EXPECT("Accumulate comm=3\nWin_fence comm=3");

    MPI_Group both;
    MPI_Group other;
    MPI_Comm_group(WORLD, &both);
    MPI_Group_incl(both, 1, &peer, &other);
    MPI_Win_post(other, 0, window);
    MPI_Win_start(other, 0, window);
    MPI_Win_complete(window);
    for (int done = 0; !done;) {
        MPI_Win_test(window, &done);
    }
    EXPECT("Win_post comm=3 members=%d\nWin_start comm=3 members=%d\nWin_complete comm=3\nWin_test comm=3", peer, peer);
    MPI_Group_free(&both);
    MPI_Group_free(&other);
    MPI_Barrier(WORLD);
    EXPECT("Barrier comm=1");
}

static void passive_target(MPI_Win window, int peer)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window);
    MPI_Fetch_and_op(out, in, MPI_INT, peer, 0, MPI_NO_OP, window);
    MPI_Compare_and_swap(out, out + 1, in + 1, MPI_INT, peer, 1, window);
    MPI_Win_unlock(peer, window);
    EXPECT("Win_lock comm=3 send=%d/0/0 exclusive\nFetch_and_op comm=3 send=%d/0/0 receive=%d/0/4", peer, peer, peer);
    EXPECT("Compare_and_swap comm=3 send=%d/0/8 receive=%d/0/4\nWin_unlock comm=3 send=%d/0/0", peer, peer, peer);

    MPI_Request request;
    MPI_Win_lock_all(0, window);
    MPI_Rget_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, peer, 0, 2, MPI_INT, MPI_SUM, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(peer, window);
    MPI_Win_unlock_all(window);
    EXPECT("Win_lock_all comm=3 send=-2/0/0\nRget_accumulate comm=3 send=%d/0/8 receive=%d/0/8 new=1", peer, peer);
    EXPECT("Wait #1\nWin_flush comm=3 send=%d/0/0\nWin_unlock_all comm=3 send=-2/0/0", peer);
}

/* The messages that MPI-IO sends for itself are not the program's. */
static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "written", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    out[0] = 42 + rank;
    MPI_File_write_at_all(file, 8 * (MPI_Offset)rank, out, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 8 * (MPI_Offset)rank, in, 1, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(in[0] == 42 + rank);
    MPI_File_close(&file);
    EXPECT("File_open\nFile_write_at_all\nFile_iread_at new=1\nWait #1 file\nFile_close");
}

static void persistent_collective(void)
{
    MPI_Request request;
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    EXPECT("Ibarrier comm=1 send=-1/1/0 new=1\nWait #1\nRequest_free");
}

int main(void)
{
    begin();
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    EXPECT("Win_allocate comm=1 new=3");
    active_target(window, 1 - rank);
    passive_target(window, 1 - rank);
    MPI_Win_free(&window);
    EXPECT("Win_free comm=3");
    files();
    persistent_collective();
    return end();
}

/* Collectives and communicators, on 3 ranks. Every argument that MPI says to ignore is null. */
#include "expect.h"

#define NO_TYPE MPI_DATATYPE_NULL

static const int counts[] = {1, 2, 3};
static const int offsets[] = {0, 8, 16, 24};

static void rooted(void)
{
    const int own = 4 * counts[rank];
    MPI_Bcast(out, 2, MPI_INT, 1, WORLD);
    EXPECT("Bcast comm=1 root=1 %s=8", rank == 1 ? "send" : "receive");
    if (rank == 1) {
        MPI_Reduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
        MPI_Gather(MPI_IN_PLACE, -1, NO_TYPE, in, 2, MPI_INT, 1, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, -1, NO_TYPE, in, counts, offsets, MPI_INT, 1, WORLD);
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, -1, NO_TYPE, 1, WORLD);
        MPI_Scatterv(out, counts, offsets, MPI_INT, in, 2, MPI_INT, 1, WORLD);
        EXPECT("Reduce comm=1 root=1 send=12 receive=12 in-place\nGather comm=1 root=1 send=8 receive=8 in-place");
        EXPECT("Gatherv comm=1 root=1 send=8 receives=4,8,12 in-place");
        EXPECT("Scatter comm=1 root=1 send=8 times=3 receive=8 in-place");
        EXPECT("Scatterv comm=1 root=1 sends=4,8,12 receive=8");
    } else {
        MPI_Reduce(out, NULL, 3, MPI_INT, MPI_SUM, 1, WORLD);
        MPI_Gather(out, 2, MPI_INT, NULL, 7, NO_TYPE, 1, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD);
        MPI_Scatter(NULL, 7, NO_TYPE, in, 2, MPI_INT, 1, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, 1, WORLD);
        EXPECT("Reduce comm=1 root=1 send=12\nGather comm=1 root=1 send=8\nGatherv comm=1 root=1 send=%d", own);
        EXPECT("Scatter comm=1 root=1 receive=8\nScatterv comm=1 root=1 receive=%d", own);
    }
}

static void rootless(void)
{
    const int own = 4 * counts[rank];
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT("Allreduce comm=1 send=16 receive=16 in-place\nScan comm=1 send=4 receive=4");
    EXPECT("Exscan comm=1 send=4 receive=4");
    MPI_Allgather(MPI_IN_PLACE, 9, NO_TYPE, in, 1, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 9, NO_TYPE, in, counts, offsets, MPI_INT, WORLD);
    EXPECT("Allgather comm=1 send=4 receive=4 in-place\nAllgatherv comm=1 send=%d receives=4,8,12 in-place", own);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    EXPECT("Reduce_scatter_block comm=1 send=8 times=3 receive=8\nReduce_scatter comm=1 sends=4,8,12 receive=%d", own);

    const int ones[] = {1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Alltoall(MPI_IN_PLACE, 9, NO_TYPE, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, ones, offsets, MPI_INT, WORLD);
    MPI_Alltoallw(out, ones, offsets, types, in, ones, offsets, own_types, WORLD);
    EXPECT("Alltoall comm=1 send=8 times=3 receive=8 in-place\nAlltoallv comm=1 sends=4,4,4 receives=4,4,4 in-place");
    EXPECT("Alltoallw comm=1 sends=1,2,4 receives=%d,%d,%d", 1 << rank, 1 << rank, 1 << rank);

    MPI_Request requests[2];
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Iallgatherv(out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT("Ibarrier comm=1 new=1\nIallgatherv comm=1 send=%d receives=4,8,12 new=2\nWaitall #1 #2", own);
}

static void free_comm(MPI_Comm comm, int id)
{
    MPI_Comm_free(&comm);
    EXPECT("Comm_free comm=%d", id);
}

static void communicators(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &reversed);
    EXPECT("Comm_split comm=1%s", rank == 1 ? "" : " new=3 members=2,0");
    if (rank != 1) {
        MPI_Comm copy;
        MPI_Request request;
        MPI_Comm_idup(reversed, &copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Bcast(out, 1, MPI_INT, 0, copy);
        EXPECT("Comm_idup comm=3 new=4 members=2,0 #1\nWait #1\nBcast comm=4 root=0 %s=4", rank ? "send" : "receive");
        MPI_Group group;
        MPI_Comm_group(copy, &group);
        free_comm(reversed, 3);
        free_comm(copy, 4);
        MPI_Comm_create_group(WORLD, group, 5, &copy);
        EXPECT("Comm_create_group comm=1 new=3 members=2,0");
        free_comm(copy, 3);
        MPI_Group_free(&group);
    }
}

/* Ranks 0 and 1 on one side, and rank 2 on the other. */
static void intercommunicator(void)
{
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm merged;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 1, &bridge);
    EXPECT("Comm_split comm=1 new=3 members=%s", rank < 2 ? "0,1" : "2");
    EXPECT("Intercomm_create comm=3 %s", rank < 2 ? "root=2 new=4 members=0,1,2" : "root=1 new=4 members=2,0,1");
    const int roots[] = {MPI_PROC_NULL, MPI_ROOT, 1};
    const char *const gathers[] = {"", " root=-3 receive=8", " root=1 send=8"};
    MPI_Gather(out, 2, rank == 2 ? MPI_INT : NO_TYPE, in, 2, rank == 1 ? MPI_INT : NO_TYPE, roots[rank], bridge);
    EXPECT("Gather comm=4%s", gathers[rank]);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, bridge);
    EXPECT("Alltoall comm=4 send=4 times=%d receive=4", rank < 2 ? 1 : 2);
    MPI_Intercomm_merge(bridge, rank < 2, &merged);
    EXPECT("Intercomm_merge comm=4 new=5 members=2,0,1");
    free_comm(side, 3);
    free_comm(bridge, 4);
    free_comm(merged, 5);
}

static void neighborhoods(void)
{
    MPI_Comm shape;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &shape);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, shape);
    const char *const on_a_line[] = {"sends=0,4 receives=0,4 members=-1,1,-1,1",
                                     "sends=4,4 receives=4,4 members=0,2,0,2",
                                     "sends=4,0 receives=4,0 members=1,-1,1,-1"};
    EXPECT("Cart_create comm=1 new=3 members=0,1,2\nNeighbor_alltoall comm=3 %s cartesian", on_a_line[rank]);
    free_comm(shape, 3);

    const int before = (rank + 2) % 3;
    const int after = (rank + 1) % 3;
    const int weight = 1;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &before, &weight, 1, &after, &weight, MPI_INFO_NULL, 0, &shape);
    MPI_Neighbor_allgatherv(out, counts[rank], MPI_CHAR, in, &counts[before], offsets, MPI_CHAR, shape);
    EXPECT("Dist_graph_create_adjacent comm=1 new=3 members=0,1,2");
    EXPECT("Neighbor_allgatherv comm=3 sends=%d receives=%d members=%d,%d", rank + 1, before + 1, before, after);
    free_comm(shape, 3);

    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &shape);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, shape);
    EXPECT("Graph_create comm=1 new=3 members=0,1,2\nNeighbor_allgather comm=3 %s",
           rank ? "sends=4 receives=4 members=0,0" : "sends=4,4 receives=4,4 members=1,2,1,2");
    free_comm(shape, 3);
}

int main(void)
{
    begin();
    rooted();
    rootless();
    communicators();
    intercommunicator();
    neighborhoods();
    return end();
}

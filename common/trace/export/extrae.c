#include "common/trace/export/extrae.h"

#define V(name, value) [DPERF_MPI_##name] = value
// clang-format off
static const uint8_t values[DPERF_CALL_COUNT] = {
    V(Send, 1), V(Recv, 2), V(Isend, 3), V(Irecv, 4), V(Wait, 5), V(Waitall, 6), V(Bcast, 7), V(Barrier, 8),
    V(Reduce, 9), V(Allreduce, 10), V(Alltoall, 11), V(Alltoallv, 12), V(Gather, 13), V(Gatherv, 14), V(Scatter, 15),
    V(Scatterv, 16), V(Allgather, 17), V(Allgatherv, 18), V(Comm_create, 21), V(Comm_dup, 22), V(Comm_split, 23),
    V(Comm_free, 25), V(Scan, 30), V(Init, 31), V(Finalize, 32), V(Bsend, 33), V(Ssend, 34), V(Rsend, 35),
    V(Ibsend, 36), V(Issend, 37), V(Irsend, 38), V(Test, 39), V(Cancel, 40), V(Sendrecv, 41), V(Sendrecv_replace, 42),
    V(Cart_create, 43), V(Cart_sub, 49), V(Graph_create, 54), V(Waitany, 59), V(Waitsome, 60), V(Probe, 61),
    V(Iprobe, 62), V(Win_create, 63), V(Win_free, 64), V(Put, 65), V(Get, 66), V(Accumulate, 67), V(Win_fence, 68),
    V(Win_start, 69), V(Win_complete, 70), V(Win_post, 71), V(Win_wait, 72), V(Win_test, 73), V(Win_lock, 74),
    V(Win_unlock, 75), V(Reduce_scatter, 80), V(Intercomm_create, 96), V(Intercomm_merge, 97), V(Abort, 100),
    V(Bsend_init, 112), V(Buffer_detach, 114), V(Request_free, 115), V(Recv_init, 116), V(Send_init, 117),
    V(Rsend_init, 121), V(Ssend_init, 122), V(Start, 123), V(Startall, 124), V(Testall, 125), V(Testany, 126),
    V(Testsome, 128), V(File_open, 141), V(File_close, 142), V(File_read, 143), V(File_read_all, 144),
    V(File_write, 145), V(File_write_all, 146), V(File_read_at, 147), V(File_read_at_all, 148), V(File_write_at, 149),
    V(File_write_at_all, 150), V(Comm_spawn, 151), V(Comm_spawn_multiple, 152), V(Request_get_status, 153),
    V(Ireduce, 154), V(Iallreduce, 155), V(Ibarrier, 156), V(Ibcast, 157), V(Ialltoall, 158), V(Ialltoallv, 159),
    V(Iallgather, 160), V(Iallgatherv, 161), V(Igather, 162), V(Igatherv, 163), V(Iscatter, 164), V(Iscatterv, 165),
    V(Ireduce_scatter, 166), V(Iscan, 167), V(Reduce_scatter_block, 168), V(Ireduce_scatter_block, 169),
    V(Alltoallw, 170), V(Ialltoallw, 171), V(Get_accumulate, 172), V(Dist_graph_create, 173),
    V(Neighbor_allgather, 174), V(Ineighbor_allgather, 175), V(Neighbor_allgatherv, 176), V(Ineighbor_allgatherv, 177),
    V(Neighbor_alltoall, 178), V(Ineighbor_alltoall, 179), V(Neighbor_alltoallv, 180), V(Ineighbor_alltoallv, 181),
    V(Neighbor_alltoallw, 182), V(Ineighbor_alltoallw, 183), V(Fetch_and_op, 184), V(Compare_and_swap, 185),
    V(Win_flush, 186), V(Win_flush_all, 187), V(Win_flush_local, 188), V(Win_flush_local_all, 189), V(Mprobe, 190),
    V(Improbe, 191), V(Mrecv, 192), V(Imrecv, 193), V(Comm_split_type, 194), V(File_write_all_begin, 195),
    V(File_write_all_end, 196), V(File_read_all_begin, 197), V(File_read_all_end, 198), V(File_write_at_all_begin, 199),
    V(File_write_at_all_end, 200), V(File_read_at_all_begin, 201), V(File_read_at_all_end, 202),
    V(File_read_ordered, 203), V(File_read_ordered_begin, 204), V(File_read_ordered_end, 205), V(File_read_shared, 206),
    V(File_write_ordered, 207), V(File_write_ordered_begin, 208), V(File_write_ordered_end, 209),
    V(File_write_shared, 210), V(Comm_dup_with_info, 211), V(Dist_graph_create_adjacent, 212),
    V(Comm_create_group, 213), V(Exscan, 214), V(Iexscan, 215),
};
// clang-format on
#undef V

uint32_t dperf_extrae_value(dperf_call call)
{
    return values[call] ? values[call] : DPERF_FIRST_OWN_VALUE + (uint32_t)call;
}

static bool is_one_sided(dperf_call_kind kind)
{
    return kind >= DPERF_KIND_WIN_CREATE && kind <= DPERF_KIND_WIN_FLUSH;
}

uint32_t dperf_extrae_type(dperf_call call)
{
    const dperf_call_info *const info = &dperf_calls[call];
    const bool waits =
        info->kind == DPERF_KIND_WAIT && info->trait != DPERF_TRAIT_POLL && call != DPERF_MPI_Buffer_detach;
    if ((info->kind >= DPERF_KIND_SEND && info->kind <= DPERF_KIND_PROBE) || waits || call == DPERF_MPI_Cancel) {
        return DPERF_EVENT_POINT_TO_POINT;
    }
    return dperf_kind_is_collective(info->kind) ? DPERF_EVENT_COLLECTIVE
           : is_one_sided(info->kind)           ? DPERF_EVENT_ONE_SIDED
           : info->kind == DPERF_KIND_IO        ? DPERF_EVENT_FILE
                                                : DPERF_EVENT_OTHER;
}

uint32_t dperf_extrae_state(dperf_call call)
{
    const bool blocks = dperf_calls[call].mode == DPERF_CALL_BLOCKING;
    switch (dperf_calls[call].kind) {
    case DPERF_KIND_SEND:
        return blocks ? DPERF_STATE_SEND : DPERF_STATE_ISEND;
    case DPERF_KIND_RECEIVE:
        return blocks ? DPERF_STATE_RECEIVE : DPERF_STATE_IRECV;
    case DPERF_KIND_SENDRECV:
        return DPERF_STATE_SENDRECV;
    case DPERF_KIND_PROBE:
        return DPERF_STATE_PROBE;
    case DPERF_KIND_WAIT:
        return DPERF_STATE_WAIT;
    case DPERF_KIND_IO:
        return DPERF_STATE_IO;
    default:
        return dperf_kind_is_collective(dperf_calls[call].kind) ? DPERF_STATE_COLLECTIVE : DPERF_STATE_OTHER;
    }
}

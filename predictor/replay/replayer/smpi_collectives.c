#include "predictor/replay/replayer/smpi_collectives.h"

#include "predictor/platform/config.h"

/* A call in SMPI's terms. All sizes are bytes. */
typedef struct {
    dperf_call_kind kind;
    MPI_Comm comm;
    int root;
    int block;
    int *counts; /* for each member; NULL in a call with one size */
    int *offsets;
    int *receive_counts; /* of an all-to-all */
    const void *from;
    void *to;
} smpi_call;

static bool is_used[DPERF_KIND_NEIGHBOR][2]; /* by kind, and by whether it has a size for each rank */
static bool is_picked[DPERF_CALL_COUNT];
static bool has_huge_alltoallv;

static bool is_vector(const dperf_event *event)
{
    return dperf_calls[event->call].trait == DPERF_TRAIT_VECTOR;
}

static void note_collective(void *context, const dperf_event *event, uint64_t count)
{
    (void)context;
    (void)count;
    if (is_picked[event->call] && dperf_event_kind(event) != DPERF_KIND_UNMODELLED) {
        is_used[dperf_event_kind(event)][is_vector(event)] = true;
    }
    for (uint32_t i = 0; event->call == DPERF_MPI_Alltoallv && i < event->send_size_count; i++) {
        has_huge_alltoallv = has_huge_alltoallv || event->send_sizes[i] > DPERF_BUFFER_BYTES;
    }
}

void dperf_smpi_collectives_prepare(void)
{
    if (!dperf_replay.job.picked_collectives) {
        return;
    }
    for (uint32_t i = 0; dperf_collective_choices[i].name; i++) {
        char *const name = dperf_format("MPI_%s", dperf_collective_choices[i].name);
        dperf_call call = DPERF_MPI_Init;
        if (dperf_replay.job.picked_collectives >> i & 1 && dperf_call_find(name, &call)) {
            is_picked[call] = true;
        }
        free(name);
    }
    is_picked[DPERF_MPI_Reduce_scatter_block] = is_picked[DPERF_MPI_Reduce_scatter];
    is_used[DPERF_KIND_BARRIER][false] = is_picked[DPERF_MPI_Barrier]; /* by dperf_synchronise */
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        dperf_trace_each_event(dperf_replay.trace, rank, note_collective, NULL);
    }
}

bool dperf_is_picked(dperf_call call, const dperf_replay_comm *comm)
{
    return is_picked[call] && (!dperf_comm_is_inter(comm) || call == DPERF_MPI_Barrier) &&
           !(call == DPERF_MPI_Alltoallv && has_huge_alltoallv);
}

static void call_smpi(const smpi_call *call)
{
    MPI_Datatype bytes = MPI_BYTE;
    switch (call->kind) {
    case DPERF_KIND_BCAST:
        MPI_Bcast(call->to, call->block, bytes, call->root, call->comm);
        break;
    case DPERF_KIND_REDUCE:
        MPI_Reduce(call->from, call->to, call->block, bytes, MPI_BOR, call->root, call->comm);
        break;
    case DPERF_KIND_ALLREDUCE:
        MPI_Allreduce(call->from, call->to, call->block, bytes, MPI_BOR, call->comm);
        break;
    case DPERF_KIND_GATHER:
        MPI_Gather(call->from, call->block, bytes, call->to, call->block, bytes, call->root, call->comm);
        break;
    case DPERF_KIND_SCATTER:
        MPI_Scatter(call->from, call->block, bytes, call->to, call->block, bytes, call->root, call->comm);
        break;
    case DPERF_KIND_ALLGATHER:
        if (call->counts) {
            MPI_Allgatherv(call->from, call->block, bytes, call->to, call->counts, call->offsets, bytes, call->comm);
        } else {
            MPI_Allgather(call->from, call->block, bytes, call->to, call->block, bytes, call->comm);
        }
        break;
    case DPERF_KIND_ALLTOALL:
        if (call->counts) {
            MPI_Alltoallv(call->from, call->counts, call->offsets, bytes, call->to, call->receive_counts, call->offsets,
                          bytes, call->comm);
        } else {
            MPI_Alltoall(call->from, call->block, bytes, call->to, call->block, bytes, call->comm);
        }
        break;
    case DPERF_KIND_REDUCE_SCATTER:
        if (call->counts) {
            MPI_Reduce_scatter(call->from, call->to, call->counts, bytes, MPI_BOR, call->comm);
        } else {
            MPI_Reduce_scatter_block(call->from, call->to, call->block, bytes, MPI_BOR, call->comm);
        }
        break;
    default:
        MPI_Barrier(call->comm);
    }
}

void dperf_smpi_collectives_warm_up(MPI_Comm comm)
{
    enum {
        BLOCK = 8
    };
    int size = 0;
    MPI_Comm_size(comm, &size);
    char *const payload = dperf_alloc(2 * (size_t)size, BLOCK);
    int *const lists = dperf_alloc(2 * (size_t)size, sizeof *lists);
    for (int i = 0; i < size; i++) {
        lists[i] = BLOCK;
        lists[size + i] = i * BLOCK;
    }
    for (dperf_call_kind kind = DPERF_KIND_BARRIER; kind < DPERF_KIND_NEIGHBOR; kind++) {
        for (int vector = 0; vector < 2; vector++) {
            if (is_used[kind][vector]) {
                call_smpi(&(smpi_call){kind, comm, 0, BLOCK, vector ? lists : NULL, lists + size, lists, payload,
                                       payload + size * BLOCK});
            }
        }
    }
    free(lists);
    free(payload);
}

/* SMPI counts in ints and really allocates its temporaries, so a huge call is made as several equal ones. Bandwidth
 * sets its cost, which stays the same. */
static uint64_t count_pieces(const dperf_rank *rank, const dperf_replay_comm *comm, const uint64_t *sizes)
{
    static const double most_bytes = 0x1p46;
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool has_one_block = kind == DPERF_KIND_BCAST || kind == DPERF_KIND_REDUCE || kind == DPERF_KIND_ALLREDUCE;
    double total = sizes ? 0 : (double)dperf_block_bytes(event) * (has_one_block ? 1 : comm->size);
    for (uint32_t i = 0; sizes && kind != DPERF_KIND_ALLTOALL && i < comm->size; i++) {
        total += (double)sizes[i];
    }
    if (total >= most_bytes) {
        dperf_rank_fail(rank, "moves %.3g bytes, and the limit is 64 TiB", total);
    }
    return 1 + (uint64_t)total / DPERF_BUFFER_BYTES;
}

static void fill_lists(smpi_call *call, const dperf_rank *rank, const dperf_replay_comm *comm, const uint64_t *sizes,
                       uint64_t pieces)
{
    call->counts = dperf_alloc(3 * (size_t)comm->size, sizeof *call->counts);
    call->offsets = call->counts + comm->size;
    call->receive_counts = call->offsets + comm->size;
    for (uint32_t i = 0; i < comm->size; i++) {
        call->counts[i] = (int)(sizes[i] / pieces);
        if (call->kind == DPERF_KIND_ALLTOALL) {
            call->receive_counts[i] = (int)dperf_size_list(rank, comm, true)[i];
        } else if (i > 0) {
            call->offsets[i] = call->offsets[i - 1] + call->counts[i - 1];
        }
    }
    call->block = call->counts[comm->self];
}

void dperf_run_picked(const dperf_rank *rank, const dperf_replay_comm *comm, bool is_barrier)
{
    if (is_barrier) {
        MPI_Barrier(comm->smpi);
        return;
    }
    const dperf_event *const event = &rank->step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const uint64_t *const sizes = is_vector(event) ? dperf_size_list(rank, comm, kind == DPERF_KIND_ALLGATHER) : NULL;
    const uint64_t pieces = count_pieces(rank, comm, sizes);
    smpi_call call = {.kind = kind,
                      .comm = comm->smpi,
                      .root = event->root,
                      .block = (int)(dperf_block_bytes(event) / pieces),
                      .from = dperf_replay.send_buffer,
                      .to = dperf_replay.receive_buffer};
    if (sizes) {
        fill_lists(&call, rank, comm, sizes, pieces);
    }
    for (uint64_t i = 0; i < pieces; i++) {
        call_smpi(&call);
    }
    free(call.counts);
}

#include "predictor/replay/mpi/schedule.h"

#include "predictor/replay/mpi/choices.h"

enum {
    K = 1024,
    MPICH_BATCH = 32,
    SHARED_BYTES = 2 * K /* that go through a flat tree in shared memory */
};

/* One level of a call, while its stages are added. */
typedef struct {
    dperf_schedule *schedule;
    dperf_library library;
    const dperf_collective *call;
    dperf_stage_scope scope;
    uint32_t ranks;
} level;

static void add_call(const level *at, dperf_call_kind kind, double bytes);

static void add(const level *at, dperf_stage stage)
{
    stage.scope = at->scope;
    at->schedule->stages[at->schedule->count++] = stage;
}

static bool is_open_mpi(dperf_library library)
{
    return library == DPERF_LIBRARY_OPEN_MPI || library == DPERF_LIBRARY_OPEN_MPI_4;
}

/* Intel's and Cray's libraries are MPICH with collectives of their own for nodes, whose tables are not public. */
static bool is_vendors(dperf_library library)
{
    return library == DPERF_LIBRARY_INTEL || library == DPERF_LIBRARY_CRAY;
}

static void add_tree(const level *at, dperf_algorithm shape, dperf_stage stage)
{
    const bool is_pipeline = shape == DPERF_BY_BINARY || shape == DPERF_BY_CHAIN || shape == DPERF_BY_SEGMENTS;
    stage.pattern = is_pipeline ? DPERF_PIPELINE : DPERF_TREE;
    stage.width = shape == DPERF_BY_LINEAR                  ? at->ranks
                  : shape == DPERF_BY_KNOMIAL               ? 4
                  : is_pipeline && shape != DPERF_BY_BINARY ? 1
                                                            : 2;
    stage.segment = shape != DPERF_BY_SEGMENTS ? 0 : stage.bytes < 512 * K ? 8 * K : 32 * K;
    add(at, stage);
}

static void add_allgather(const level *at, dperf_algorithm algorithm, double block)
{
    const bool is_even = !at->call->ends;
    if (algorithm == DPERF_BY_ROOT) {
        add_tree(at, DPERF_BY_LINEAR, (dperf_stage){.bytes = block, .is_upward = true});
        add_call(at, DPERF_KIND_BCAST, block * at->ranks);
    } else if (algorithm == DPERF_BY_DOUBLING && is_even && !(at->ranks & (at->ranks - 1))) {
        add(at, (dperf_stage){DPERF_BUTTERFLY, .sizes = DPERF_DOUBLING, .bytes = block * at->ranks});
    } else if (algorithm == DPERF_BY_DOUBLING || algorithm == DPERF_BY_BRUCK) {
        add(at, (dperf_stage){DPERF_BRUCK_GATHER, .bytes = block});
    } else if (algorithm == DPERF_BY_LINEAR) {
        add(at, (dperf_stage){DPERF_SHIFTS, .width = at->ranks, .bytes = block});
    } else {
        const bool in_pairs = algorithm == DPERF_BY_NEIGHBOURS && is_even && at->ranks % 2 == 0;
        add(at, (dperf_stage){in_pairs ? DPERF_NEIGHBOURS : DPERF_RING, .bytes = block});
    }
}

static void add_bcast(const level *at, dperf_algorithm algorithm, double bytes)
{
    if (algorithm == DPERF_BY_SCATTER_DOUBLING || algorithm == DPERF_BY_SCATTER_RING) {
        add_tree(at, DPERF_BY_BINOMIAL, (dperf_stage){.sizes = DPERF_BY_SUBTREE, .bytes = bytes / at->ranks});
        add_allgather(at, algorithm == DPERF_BY_SCATTER_RING ? DPERF_BY_RING : DPERF_BY_DOUBLING, bytes / at->ranks);
    } else {
        add_tree(at, algorithm, (dperf_stage){.bytes = bytes});
    }
}

static void add_halving(const level *at, double bytes, bool far_first)
{
    add(at, (dperf_stage){DPERF_BUTTERFLY, .sizes = DPERF_HALVING, .bytes = bytes, .reduces = true,
                          .far_first = far_first, .folds = true});
}

static void add_reduce(const level *at, dperf_algorithm algorithm, double bytes)
{
    if (algorithm == DPERF_BY_RABENSEIFNER) {
        add_halving(at, bytes, false);
        add_tree(at, DPERF_BY_BINOMIAL,
                 (dperf_stage){.sizes = DPERF_BY_SUBTREE, .bytes = bytes / at->ranks, .is_upward = true});
    } else {
        add_tree(at, algorithm, (dperf_stage){.bytes = bytes, .reduces = true, .is_upward = true});
    }
}

static void add_allreduce(const level *at, dperf_algorithm algorithm, double bytes)
{
    switch (algorithm) {
    case DPERF_BY_DOUBLING:
        add(at, (dperf_stage){DPERF_BUTTERFLY, .bytes = bytes, .reduces = true, .folds = true, .unfolds = true});
        break;
    case DPERF_BY_RABENSEIFNER:
        add_halving(at, bytes, false);
        add(at, (dperf_stage){DPERF_BUTTERFLY, .sizes = DPERF_DOUBLING, .bytes = bytes, .far_first = true,
                              .unfolds = true});
        break;
    case DPERF_BY_RING:
        add(at, (dperf_stage){DPERF_RING, .bytes = bytes / at->ranks, .reduces = true});
        add(at, (dperf_stage){DPERF_RING, .bytes = bytes / at->ranks});
        break;
    case DPERF_BY_ROOT:
        add_call(at, DPERF_KIND_REDUCE, bytes);
        add_call(at, DPERF_KIND_BCAST, bytes);
        break;
    default:
        add_reduce(at, algorithm, bytes);
        add_bcast(at, algorithm, bytes);
    }
}

static void add_reduce_scatter(const level *at, dperf_algorithm algorithm, double block)
{
    if (algorithm == DPERF_BY_ROOT) {
        add_call(at, DPERF_KIND_REDUCE, block * at->ranks);
        add_tree(at, DPERF_BY_LINEAR, (dperf_stage){.bytes = block});
    } else if (algorithm == DPERF_BY_RING || algorithm == DPERF_BY_PAIRS) {
        add(at, (dperf_stage){algorithm == DPERF_BY_RING ? DPERF_RING : DPERF_SHIFTS, .width = 1, .bytes = block,
                              .reduces = true});
    } else {
        add_halving(at, block * at->ranks, algorithm == DPERF_BY_HALVING);
    }
}

static void add_call(const level *at, dperf_call_kind kind, double bytes)
{
    const dperf_collective *const call = at->call;
    if (at->ranks < 2) {
        return;
    }
    const dperf_choice choice = {kind, at->ranks, bytes, kind == call->kind && (call->ends || call->sizes),
                                 call->is_nonblocking};
    dperf_algorithm algorithm = (is_open_mpi(at->library) ? dperf_open_mpi_algorithm : dperf_mpich_algorithm)(&choice);
    if (is_vendors(at->library) && at->scope == DPERF_IN_EACH_NODE && bytes <= SHARED_BYTES) {
        algorithm = DPERF_BY_KNOMIAL;
    }
    switch (kind) {
    case DPERF_KIND_BARRIER:
        (algorithm == DPERF_BY_BRUCK ? add_allgather : add_allreduce)(at, algorithm, 0);
        break;
    case DPERF_KIND_BCAST:
        add_bcast(at, algorithm, bytes);
        break;
    case DPERF_KIND_REDUCE:
        add_reduce(at, algorithm, bytes);
        break;
    case DPERF_KIND_ALLREDUCE:
        add_allreduce(at, algorithm, bytes);
        break;
    case DPERF_KIND_GATHER:
    case DPERF_KIND_SCATTER:
        add_tree(at, algorithm,
                 (dperf_stage){.sizes = DPERF_BY_SUBTREE, .bytes = bytes, .is_upward = kind == DPERF_KIND_GATHER});
        break;
    case DPERF_KIND_ALLGATHER:
        add_allgather(at, algorithm, bytes);
        break;
    case DPERF_KIND_ALLTOALL:
        add(at, (dperf_stage){algorithm == DPERF_BY_BRUCK ? DPERF_BRUCK_EXCHANGE : DPERF_SHIFTS, .bytes = bytes,
                              .width = algorithm == DPERF_BY_PAIRS     ? 1
                                       : algorithm == DPERF_BY_BATCHES ? MPICH_BATCH
                                                                       : at->ranks});
        break;
    case DPERF_KIND_REDUCE_SCATTER:
        add_reduce_scatter(at, algorithm, bytes);
        break;
    default:
        add(at, (dperf_stage){algorithm == DPERF_BY_CHAIN ? DPERF_PIPELINE : DPERF_PREFIX, .width = 1, .bytes = bytes,
                              .reduces = true});
    }
}

/* Whether the library works inside each node and among one rank of each. */
static bool has_two_levels(dperf_library library, const dperf_collective *call)
{
    const dperf_team *const team = call->team;
    if ((team->nodes == 1 && !(is_vendors(library) && call->kind != DPERF_KIND_ALLGATHER)) || team->fullest == 1 ||
        library == DPERF_LIBRARY_OPEN_MPI_4 || (library == DPERF_LIBRARY_OPEN_MPI && call->is_nonblocking)) {
        return false;
    }
    switch (call->kind) {
    case DPERF_KIND_BARRIER:
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_ALLREDUCE:
        return true;
    case DPERF_KIND_BCAST:
        return library != DPERF_LIBRARY_MPICH || call->bytes < 12 * K || team->size < 8 ||
               (call->bytes < 512 * K && !(team->size & (team->size - 1)));
    case DPERF_KIND_GATHER:
    case DPERF_KIND_SCATTER:
        return library == DPERF_LIBRARY_OPEN_MPI;
    case DPERF_KIND_ALLGATHER:
        return !call->ends &&
               (library == DPERF_LIBRARY_OPEN_MPI || (is_vendors(library) && call->bytes <= SHARED_BYTES));
    default:
        return false;
    }
}

dperf_schedule dperf_choose_schedule(dperf_library library, const dperf_collective *call)
{
    dperf_schedule schedule = {.count = 0};
    const dperf_team *const team = call->team;
    const dperf_call_kind kind = call->kind;
    if (!has_two_levels(library, call)) {
        add_call(&(level){&schedule, library, call, DPERF_AMONG_ALL, team->size}, kind, call->bytes);
        return schedule;
    }
    const level nodes = {&schedule, library, call, DPERF_IN_EACH_NODE, team->fullest};
    const level leaders = {&schedule, library, call, DPERF_AMONG_LEADERS, team->nodes};
    const bool has_blocks = kind == DPERF_KIND_GATHER || kind == DPERF_KIND_SCATTER || kind == DPERF_KIND_ALLGATHER;
    if (kind != DPERF_KIND_BCAST && kind != DPERF_KIND_SCATTER) {
        add_call(&nodes, has_blocks ? DPERF_KIND_GATHER : DPERF_KIND_REDUCE, call->bytes);
    }
    add_call(&leaders, kind, has_blocks ? call->bytes * team->size / team->nodes : call->bytes);
    if (kind != DPERF_KIND_REDUCE && kind != DPERF_KIND_GATHER) {
        add_call(&nodes, kind == DPERF_KIND_SCATTER ? kind : DPERF_KIND_BCAST,
                 kind == DPERF_KIND_ALLGATHER ? call->bytes * team->size : call->bytes);
    }
    return schedule;
}

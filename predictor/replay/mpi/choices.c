#include "predictor/replay/mpi/choices.h"

/* The first row for more ranks than the call has applies, and in it the first entry for more bytes. */
typedef struct {
    int32_t ranks;
    struct {
        dperf_algorithm algorithm;
        int32_t bytes;
    } entries[10];
} row;

enum {
    K = 1024,
    ALL = -1
};

// clang-format off
#define BY(name, bytes) {DPERF_BY_##name, bytes}
// clang-format on

/* The fixed decisions of Open MPI's `tuned` component, which are the same in 4.1 and 5.0, for operations that commute.
 * Variants that send the same messages go by one name. */
static const row allreduce[] = {
    {4,
     {BY(RING, 8), BY(DOUBLING, 4 * K), BY(RING, 8 * K), BY(DOUBLING, 16 * K), BY(RING, 256 * K),
      BY(RABENSEIFNER, ALL)}},
    {8, {BY(RING, 16), BY(DOUBLING, 8 * K), BY(RABENSEIFNER, ALL)}},
    {16, {BY(DOUBLING, 8 * K), BY(RABENSEIFNER, ALL)}},
    {32, {BY(RING, 64), BY(DOUBLING, 4 * K), BY(RABENSEIFNER, ALL)}},
    {64, {BY(RING, 128), BY(RABENSEIFNER, ALL)}},
    {128, {BY(DOUBLING, 256 * K), BY(RABENSEIFNER, ALL)}},
    {256, {BY(ROOT, 128 * K), BY(DOUBLING, 256 * K), BY(RABENSEIFNER, ALL)}},
    {512, {BY(ROOT, 4 * K), BY(RABENSEIFNER, ALL)}},
    {2048, {BY(ROOT, 2 * K), BY(DOUBLING, 16 * K), BY(RABENSEIFNER, ALL)}},
    {4096, {BY(ROOT, 2 * K), BY(RING, 4 * K), BY(DOUBLING, 16 * K), BY(RABENSEIFNER, ALL)}},
    {ALL, {BY(ROOT, 2 * K), BY(RING, 16 * K), BY(DOUBLING, 32 * K), BY(RABENSEIFNER, ALL)}},
};

static const row bcast[] = {
    {4,
     {BY(CHAIN, 32), BY(BINARY, 256), BY(CHAIN, 512), BY(KNOMIAL, K), BY(LINEAR, 32 * K), BY(BINARY, 128 * K),
      BY(CHAIN, 256 * K), BY(LINEAR, 512 * K), BY(BINOMIAL, K *K), BY(BINARY, ALL)}},
    {8, {BY(BINARY, 64), BY(BINOMIAL, 128), BY(BINARY, 2 * K), BY(BINOMIAL, 8 * K), BY(LINEAR, K *K), BY(CHAIN, ALL)}},
    {16,
     {BY(KNOMIAL, 8), BY(BINARY, 64), BY(KNOMIAL, 4 * K), BY(BINARY, 16 * K), BY(BINOMIAL, 32 * K), BY(LINEAR, ALL)}},
    {32, {BY(KNOMIAL, 4 * K), BY(BINOMIAL, K *K), BY(SCATTER_DOUBLING, ALL)}},
    {64, {BY(BINOMIAL, 2 * K), BY(KNOMIAL, ALL)}},
    {128, {BY(KNOMIAL, ALL)}},
    {256, {BY(BINOMIAL, 2), BY(BINARY, 16 * K), BY(LINEAR, 32 * K), BY(BINARY, 64 * K), BY(KNOMIAL, ALL)}},
    {1024, {BY(KNOMIAL, 16 * K), BY(BINARY, 32 * K), BY(KNOMIAL, ALL)}},
    {2048, {BY(KNOMIAL, 512 * K), BY(SCATTER_DOUBLING, ALL)}},
    {4096, {BY(KNOMIAL, 256 * K), BY(SCATTER_DOUBLING, ALL)}},
    {ALL, {BY(KNOMIAL, 8 * K), BY(BINARY, 16 * K), BY(KNOMIAL, 256 * K), BY(SCATTER_DOUBLING, ALL)}},
};

static const row reduce[] = {
    {4, {BY(RABENSEIFNER, 8), BY(BINARY, 16), BY(CHAIN, 32), BY(LINEAR, 256 * K), BY(CHAIN, ALL)}},
    {8,
     {BY(BINARY, 4 * K), BY(CHAIN, 64 * K), BY(BINOMIAL, 256 * K), BY(LINEAR, 512 * K), BY(BINOMIAL, K *K),
      BY(LINEAR, ALL)}},
    {16, {BY(BINARY, 8 * K), BY(BINOMIAL, ALL)}},
    {32, {BY(BINARY, 4 * K), BY(BINOMIAL, ALL)}},
    {256, {BY(BINOMIAL, ALL)}},
    {512, {BY(BINOMIAL, 8 * K), BY(BINARY, 16 * K), BY(BINOMIAL, ALL)}},
    {2048, {BY(BINOMIAL, ALL)}},
    {4096, {BY(BINOMIAL, 512), BY(BINARY, K), BY(BINOMIAL, 8 * K), BY(BINARY, 16 * K), BY(BINOMIAL, ALL)}},
    {ALL,
     {BY(BINOMIAL, 16), BY(BINARY, 32), BY(BINOMIAL, K), BY(BINARY, 2 * K), BY(BINOMIAL, 8 * K), BY(BINARY, 16 * K),
      BY(BINOMIAL, ALL)}},
};

static const row alltoall[] = {
    {3, {BY(PAIRS, 32 * K), BY(LINEAR, 256 * K), BY(PAIRS, ALL)}},
    {8, {BY(LINEAR, 512 * K), BY(PAIRS, K *K), BY(LINEAR, ALL)}},
    {16, {BY(LINEAR, ALL)}},
    {32, {BY(LINEAR, 4), BY(BRUCK, 512), BY(LINEAR, ALL)}},
    {64, {BY(BRUCK, 512), BY(LINEAR, ALL)}},
    {256, {BY(BRUCK, K), BY(LINEAR, 256 * K), BY(PAIRS, ALL)}},
    {512, {BY(BRUCK, K), BY(LINEAR, 32 * K), BY(PAIRS, ALL)}},
    {1024, {BY(BRUCK, 512), BY(LINEAR, 256 * K), BY(PAIRS, ALL)}},
    {2048, {BY(BRUCK, 512), BY(LINEAR, ALL)}},
    {4096, {BY(BRUCK, K), BY(LINEAR, ALL)}},
    {ALL, {BY(BRUCK, 2 * K), BY(LINEAR, ALL)}},
};

static const row alltoallv[] = {
    {4, {BY(PAIRS, ALL)}},    {64, {BY(LINEAR, ALL)}},  {128, {BY(PAIRS, ALL)}},
    {256, {BY(LINEAR, ALL)}}, {1024, {BY(PAIRS, ALL)}}, {ALL, {BY(LINEAR, ALL)}},
};

static const row allgather[] = {
    {3, {BY(RING, ALL)}},
    {32, {BY(DOUBLING, ALL)}},
    {64, {BY(DOUBLING, K), BY(NEIGHBOURS, 64 * K), BY(RING, ALL)}},
    {128, {BY(DOUBLING, 512), BY(NEIGHBOURS, 64 * K), BY(RING, ALL)}},
    {256, {BY(DOUBLING, 512), BY(NEIGHBOURS, 128 * K), BY(RING, 512 * K), BY(NEIGHBOURS, K *K), BY(RING, ALL)}},
    {512,
     {BY(DOUBLING, 32), BY(BRUCK, 128), BY(DOUBLING, K), BY(NEIGHBOURS, 128 * K), BY(RING, 512 * K),
      BY(NEIGHBOURS, K *K), BY(RING, ALL)}},
    {1024, {BY(DOUBLING, 64), BY(BRUCK, 256), BY(DOUBLING, 2 * K), BY(NEIGHBOURS, ALL)}},
    {2048,
     {BY(DOUBLING, 4), BY(BRUCK, 8), BY(DOUBLING, 16), BY(BRUCK, 32), BY(DOUBLING, 256), BY(BRUCK, 512),
      BY(DOUBLING, 4 * K), BY(NEIGHBOURS, ALL)}},
    {4096, {BY(BRUCK, 32), BY(DOUBLING, 128), BY(BRUCK, 512), BY(DOUBLING, 4 * K), BY(NEIGHBOURS, ALL)}},
    {ALL, {BY(DOUBLING, 2), BY(BRUCK, 8), BY(DOUBLING, 16), BY(BRUCK, 512), BY(DOUBLING, 4 * K), BY(NEIGHBOURS, ALL)}},
};

static const row allgatherv[] = {
    {3, {BY(RING, ALL)}},
    {8,
     {BY(ROOT, 256), BY(NEIGHBOURS, 4 * K), BY(RING, 8 * K), BY(NEIGHBOURS, 16 * K), BY(BRUCK, 256 * K),
      BY(NEIGHBOURS, ALL)}},
    {16, {BY(ROOT, K), BY(BRUCK, ALL)}},
    {32, {BY(ROOT, 128), BY(BRUCK, 256 * K), BY(RING, ALL)}},
    {64, {BY(ROOT, 256), BY(BRUCK, 8 * K), BY(RING, ALL)}},
    {128, {BY(ROOT, 256), BY(BRUCK, 4 * K), BY(RING, ALL)}},
    {256, {BY(BRUCK, K), BY(NEIGHBOURS, 64 * K), BY(RING, ALL)}},
    {512, {BY(BRUCK, K), BY(RING, ALL)}},
    {1024, {BY(BRUCK, 512), BY(ROOT, K), BY(BRUCK, 4 * K), BY(NEIGHBOURS, K *K), BY(RING, ALL)}},
    {ALL, {BY(BRUCK, 4 * K), BY(NEIGHBOURS, ALL)}},
};

static const row reduce_scatter[] = {
    {4, {BY(RING, 64 * K), BY(BUTTERFLY, 128 * K), BY(RING, ALL)}},
    {8, {BY(ROOT, 8), BY(HALVING, 256 * K), BY(RING, ALL)}},
    {32, {BY(HALVING, 256 * K), BY(RING, ALL)}},
    {64, {BY(ROOT, 64), BY(HALVING, 2 * K), BY(BUTTERFLY, 512 * K), BY(RING, ALL)}},
    {128, {BY(ROOT, 256), BY(HALVING, 512), BY(BUTTERFLY, 2 * K), BY(HALVING, 4 * K), BY(BUTTERFLY, ALL)}},
    {256, {BY(ROOT, 256), BY(HALVING, 512), BY(BUTTERFLY, ALL)}},
    {512, {BY(ROOT, 256), BY(HALVING, K), BY(BUTTERFLY, ALL)}},
    {1024, {BY(ROOT, 512), BY(HALVING, 2 * K), BY(BUTTERFLY, 8 * K), BY(HALVING, 16 * K), BY(BUTTERFLY, ALL)}},
    {2048, {BY(ROOT, 512), BY(HALVING, 4 * K), BY(BUTTERFLY, 16 * K), BY(HALVING, 32 * K), BY(BUTTERFLY, ALL)}},
    {4096, {BY(ROOT, 512), BY(HALVING, 4 * K), BY(BUTTERFLY, ALL)}},
    {ALL, {BY(ROOT, K), BY(HALVING, 8 * K), BY(BUTTERFLY, ALL)}},
};

static const row barrier[] = {
    {4, {BY(DOUBLING, ALL)}},   {8, {BY(LINEAR, ALL)}},   {64, {BY(DOUBLING, ALL)}},   {256, {BY(BRUCK, ALL)}},
    {512, {BY(BINOMIAL, ALL)}}, {1024, {BY(BRUCK, ALL)}}, {4096, {BY(BINOMIAL, ALL)}}, {ALL, {BY(BRUCK, ALL)}},
};

static const row gather[] = {
    {4, {BY(LINEAR, 4), BY(BINOMIAL, 32 * K), BY(LINEAR, 64 * K), BY(BINOMIAL, 128 * K), BY(LINEAR, ALL)}},
    {8, {BY(BINOMIAL, K), BY(LINEAR, 8 * K), BY(BINOMIAL, 32 * K), BY(LINEAR, ALL)}},
    {256, {BY(BINOMIAL, ALL)}},
    {512, {BY(BINOMIAL, 2 * K), BY(LINEAR, 8 * K), BY(BINOMIAL, ALL)}},
    {ALL, {BY(BINOMIAL, ALL)}},
};

static const row scatter[] = {
    {4, {BY(LINEAR, ALL)}},
    {8, {BY(BINOMIAL, 2 * K), BY(LINEAR, 4 * K), BY(BINOMIAL, 8 * K), BY(LINEAR, ALL)}},
    {32, {BY(BINOMIAL, 16 * K), BY(LINEAR, ALL)}},
    {64, {BY(BINOMIAL, 512), BY(LINEAR, 8 * K), BY(BINOMIAL, 16 * K), BY(LINEAR, ALL)}},
    {ALL, {BY(BINOMIAL, 512), BY(LINEAR, ALL)}},
};

static dperf_algorithm look_up(const row *table, uint32_t ranks, double bytes)
{
    while (table->ranks != ALL && ranks >= (uint32_t)table->ranks) {
        table++;
    }
    uint32_t entry = 0;
    while (table->entries[entry].bytes != ALL && bytes >= table->entries[entry].bytes) {
        entry++;
    }
    return table->entries[entry].algorithm;
}

/* Those of its `libnbc` component. */
static dperf_algorithm open_mpi_nonblocking(const dperf_choice *call)
{
    const bool is_small = call->bytes < 64 * K;
    switch (call->kind) {
    case DPERF_KIND_BARRIER:
        return DPERF_BY_BRUCK;
    case DPERF_KIND_BCAST:
        return call->ranks <= 4 ? DPERF_BY_LINEAR : is_small ? DPERF_BY_BINOMIAL : DPERF_BY_SEGMENTS;
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_ALLREDUCE:
        if (call->kind == DPERF_KIND_ALLREDUCE && call->ranks == 2) {
            return DPERF_BY_DOUBLING; /* one exchange, the least that its bytes need, as in other libraries */
        }
        return call->ranks < 4 || is_small ? DPERF_BY_BINOMIAL : DPERF_BY_RABENSEIFNER;
    case DPERF_KIND_REDUCE_SCATTER:
        return DPERF_BY_ROOT;
    default:
        return DPERF_BY_LINEAR;
    }
}

dperf_algorithm dperf_open_mpi_algorithm(const dperf_choice *call)
{
    static const row *const tables[DPERF_KIND_NEIGHBOR][2] = {[DPERF_KIND_BARRIER] = {barrier},
                                                              [DPERF_KIND_BCAST] = {bcast},
                                                              [DPERF_KIND_REDUCE] = {reduce},
                                                              [DPERF_KIND_ALLREDUCE] = {allreduce},
                                                              [DPERF_KIND_GATHER] = {gather},
                                                              [DPERF_KIND_SCATTER] = {scatter},
                                                              [DPERF_KIND_ALLGATHER] = {allgather, allgatherv},
                                                              [DPERF_KIND_ALLTOALL] = {alltoall, alltoallv},
                                                              [DPERF_KIND_REDUCE_SCATTER] = {reduce_scatter}};
    const row *const table = tables[call->kind][call->is_uneven];
    if (!table) { /* a scan, which goes from each rank to the next */
        return DPERF_BY_CHAIN;
    }
    if (call->kind == DPERF_KIND_ALLREDUCE && !call->is_nonblocking && call->bytes < 8.0 * call->ranks &&
        look_up(table, call->ranks, call->bytes) != DPERF_BY_ROOT) {
        return DPERF_BY_DOUBLING; /* on which the others fall back with fewer elements than ranks */
    }
    return call->is_nonblocking
               ? open_mpi_nonblocking(call)
               : look_up(table, call->ranks, call->bytes * (call->kind == DPERF_KIND_REDUCE_SCATTER ? call->ranks : 1));
}

/* MPICH's generic tuning file, which is the same from 4.0 to 4.3. A reduction's elements are taken to be doubles. */
dperf_algorithm dperf_mpich_algorithm(const dperf_choice *call)
{
    const bool is_power_of_two = !(call->ranks & (call->ranks - 1));
    const double bytes = call->bytes;
    const double total = bytes * call->ranks;
    const bool has_few_elements = bytes < 8.0 * call->ranks;
    switch (call->kind) {
    case DPERF_KIND_BARRIER:
        return DPERF_BY_BRUCK;
    case DPERF_KIND_BCAST:
        return call->ranks < 8 || bytes <= 12 * K    ? DPERF_BY_BINOMIAL
               : is_power_of_two && bytes <= 512 * K ? DPERF_BY_SCATTER_DOUBLING
                                                     : DPERF_BY_SCATTER_RING;
    case DPERF_KIND_REDUCE:
        return bytes <= 2 * K || has_few_elements ? DPERF_BY_BINOMIAL : DPERF_BY_RABENSEIFNER;
    case DPERF_KIND_ALLREDUCE:
        return bytes <= (call->is_nonblocking ? 2 * K : 8) || has_few_elements ? DPERF_BY_DOUBLING
                                                                               : DPERF_BY_RABENSEIFNER;
    case DPERF_KIND_ALLGATHER:
        return is_power_of_two && total < 512 * K ? DPERF_BY_DOUBLING : total < 80 * K ? DPERF_BY_BRUCK : DPERF_BY_RING;
    case DPERF_KIND_ALLTOALL:
        return call->is_uneven                    ? DPERF_BY_BATCHES
               : bytes <= 256 && call->ranks >= 8 ? DPERF_BY_BRUCK
               : bytes <= 32 * K                  ? DPERF_BY_BATCHES
                                                  : DPERF_BY_PAIRS;
    case DPERF_KIND_REDUCE_SCATTER:
        return total < 512 * K ? DPERF_BY_HALVING : DPERF_BY_PAIRS;
    case DPERF_KIND_GATHER:
    case DPERF_KIND_SCATTER:
        return DPERF_BY_BINOMIAL;
    default:
        return DPERF_BY_DOUBLING;
    }
}

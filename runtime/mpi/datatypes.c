#include "common/base/hash.h"
#include "runtime/mpi/handles.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    CACHE_BITS = 9,
    LEAST_PACKED_BYTES = 256, /* fewer take no longer than the call itself */
    ENOUGH_PACKED_BYTES = 16 << 20,
    MOST_TOUCHED_BYTES = 256 << 20,
    PACKING_TRIALS = 3
};

/* A key of 0 is an empty place. Only dperf_type_forget touches an entry out of turn, and only its key. */
typedef struct {
    _Atomic uint64_t key;
    uint64_t bytes;
    MPI_Count extent; /* from one element to the next */
    MPI_Count start;  /* of an element's first byte, and from there past its last */
    MPI_Count span;
} cached_type;

/* By layout and not by handle, since many programs make their types anew for each call. */
static struct {
    dperf_map index;
    DPERF_ARRAY(dperf_packing) items;
} packings;

static cached_type cache[1 << CACHE_BITS];

static cached_type *place_of(uint64_t key)
{
    return &cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

static const cached_type *look_up(MPI_Datatype type)
{
    const uint64_t key = DPERF_HANDLE_KEY(type);
    cached_type *const place = place_of(key);
    if (atomic_load_explicit(&place->key, memory_order_relaxed) != key) {
        MPI_Count bytes = 0;
        MPI_Count lower_bound = 0;
        PMPI_Type_size_x(type, &bytes);
        PMPI_Type_get_extent_x(type, &lower_bound, &place->extent);
        PMPI_Type_get_true_extent_x(type, &place->start, &place->span);
        place->bytes = (uint64_t)bytes;
        atomic_store_explicit(&place->key, key, memory_order_relaxed);
    }
    return place;
}

uint64_t dperf_bytes_of(MPI_Count count, MPI_Datatype type)
{
    const bool is_empty = count <= 0 || DPERF_HANDLE_KEY(type) == 0 || type == MPI_DATATYPE_NULL;
    return is_empty ? 0 : (uint64_t)count * look_up(type)->bytes;
}

/* The fastest of a few, in nanoseconds. */
static float time_packing(char *spread, int count, MPI_Datatype type, char *packed, int bytes, bool unpacks)
{
    uint64_t best_ns = UINT64_MAX;
    for (int trial = 0; trial < PACKING_TRIALS; trial++) {
        int position = 0;
        const uint64_t cpu_start_ns = dperf_cpu_ns();
        const uint64_t start_ns = dperf_wall_ns();
        if (unpacks) {
            PMPI_Unpack(packed, bytes, &position, spread, count, type, MPI_COMM_WORLD);
        } else {
            PMPI_Pack(spread, count, type, packed, bytes, &position, MPI_COMM_WORLD);
        }
        const uint64_t wall_ns = dperf_wall_ns() - start_ns;
        const uint64_t cpu_ns = dperf_cpu_ns() - cpu_start_ns;
        const uint64_t taken_ns = cpu_ns < wall_ns ? cpu_ns : wall_ns;
        best_ns = taken_ns < best_ns ? taken_ns : best_ns;
    }
    return (float)best_ns;
}

/* A layout too wide to fill is only read, from pages that all share one frame. One that cannot even be mapped costs
 * as much as a slow copy. */
static dperf_packing measure_packing(const cached_type *layout, MPI_Datatype type, uint64_t count)
{
    static const dperf_packing slow_copy = {0.25F, 0.25F};
    const uint64_t stride = (uint64_t)llabs(layout->extent);
    while (count > 1 && (count * layout->bytes > ENOUGH_PACKED_BYTES || count * stride > MOST_TOUCHED_BYTES)) {
        count /= 2;
    }
    const uint64_t bytes = count * layout->bytes;
    const uint64_t reach = (count - 1) * stride;
    const uint64_t room = bytes + reach + (uint64_t)layout->span;
    char *const packed = bytes > MOST_TOUCHED_BYTES ? MAP_FAILED
                                                    : mmap(NULL, room, PROT_READ | PROT_WRITE,
                                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (packed == MAP_FAILED) {
        return slow_copy;
    }
    char *const spread = packed + bytes + (layout->extent < 0 ? reach : 0) - layout->start;
    const bool fills = room - bytes <= MOST_TOUCHED_BYTES;
    const float unpack_ns = fills ? time_packing(spread, (int)count, type, packed, (int)bytes, true) : 0;
    const float pack_ns = time_packing(spread, (int)count, type, packed, (int)bytes, false);
    munmap(packed, room);
    return (dperf_packing){pack_ns / (float)bytes, (fills ? unpack_ns : pack_ns) / (float)bytes};
}

dperf_packing dperf_packing_of(uint64_t bytes, MPI_Datatype type)
{
    const cached_type *const layout = bytes < LEAST_PACKED_BYTES ? NULL : look_up(type);
    if (!layout || layout->bytes == 0 ||
        ((uint64_t)layout->span <= layout->bytes && (bytes <= layout->bytes || layout->extent == layout->span))) {
        return (dperf_packing){0};
    }
    const uint64_t count = bytes > layout->bytes ? bytes / layout->bytes : 1;
    const uint64_t shape =
        dperf_hash_mix(dperf_hash_mix(layout->bytes, (uint64_t)layout->span), (uint64_t)layout->extent);
    const uint32_t index = dperf_map_intern(&packings.index, dperf_hash_mix(shape, (uint64_t)__builtin_clzll(count)),
                                            (uint32_t)packings.items.count);
    if (index == packings.items.count) {
        DPERF_PUSH(packings.items, measure_packing(layout, type, count));
    }
    return packings.items.items[index];
}

void dperf_type_forget(MPI_Datatype type)
{
    atomic_store_explicit(&place_of(DPERF_HANDLE_KEY(type))->key, 0, memory_order_relaxed);
}

dperf_side dperf_side_from_status(const MPI_Status *status)
{
    if (status->MPI_SOURCE < 0) {
        return (dperf_side){.rank = DPERF_NO_RANK};
    }
    int narrow = 0;
    PMPI_Get_count(status, MPI_BYTE, &narrow);
    MPI_Count bytes = narrow;
    if (narrow == MPI_UNDEFINED) {
        PMPI_Get_elements_x((MPI_Status *)status, MPI_BYTE, &bytes);
    }
    return (dperf_side){status->MPI_SOURCE, status->MPI_TAG, (uint64_t)bytes};
}

#include "runtime/mpi/handles.h"

#include <stdatomic.h>

enum {
    CACHE_BITS = 9
};

/* A key of 0 is an empty place. Only dperf_type_forget touches an entry out of turn, and only its key. */
typedef struct {
    _Atomic uint64_t key;
    uint64_t bytes;
} cached_type;

static cached_type cache[1 << CACHE_BITS];

static cached_type *place_of(uint64_t key)
{
    return &cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

uint64_t dperf_bytes_of(MPI_Count count, MPI_Datatype type)
{
    const uint64_t key = DPERF_HANDLE_KEY(type);
    if (count <= 0 || key == 0 || type == MPI_DATATYPE_NULL) {
        return 0;
    }
    cached_type *const place = place_of(key);
    if (atomic_load_explicit(&place->key, memory_order_relaxed) != key) {
        MPI_Count bytes = 0;
        PMPI_Type_size_x(type, &bytes);
        place->bytes = (uint64_t)bytes;
        atomic_store_explicit(&place->key, key, memory_order_relaxed);
    }
    return (uint64_t)count * place->bytes;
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

#include "runtime/smpi/heap.h"

#include "common/base/hash.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"
#include "runtime/smpi/folding.h"
#include "runtime/smpi/ranks.h"

#include <errno.h>
#include <malloc.h>
#include <mpi.h>
#include <string.h>

enum {
    LEAST_LISTED_BYTES = 1024, /* listing a smaller block would cost more than allocating it */
    USUAL_ALIGNMENT = 16
};

#define CALLER __builtin_return_address(0)

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *block);

static DPERF_RANK_LOCAL struct {
    dperf_extents blocks;
    dperf_map by_start;
    size_t bytes;
    size_t peak_bytes;
} own;

const dperf_extents *dperf_heap_blocks(void)
{
    return &own.blocks;
}

size_t dperf_heap_bytes(void)
{
    return own.bytes;
}

size_t dperf_heap_peak_bytes(void)
{
    return own.peak_bytes;
}

static bool is_programs_call(void)
{
    return dperf_on_ranks_thread() && !dperf_thread_is_inside;
}

static void unlist(const void *block)
{
    const uint32_t *const found = dperf_map_find(&own.by_start, (uintptr_t)block);
    if (found) {
        const uint32_t index = *found;
        own.bytes -= own.blocks.items[index].bytes;
        own.blocks.items[index] = own.blocks.items[--own.blocks.count];
        *dperf_map_find(&own.by_start, (uintptr_t)own.blocks.items[index].start) = index;
        dperf_map_remove(&own.by_start, (uintptr_t)block);
    }
}

static void *list(void *block, size_t bytes)
{
    if (block && bytes >= LEAST_LISTED_BYTES && is_programs_call()) {
        dperf_thread_is_inside = true;
        unlist(block);
        dperf_map_put(&own.by_start, (uintptr_t)block, (uint32_t)own.blocks.count);
        DPERF_PUSH(own.blocks, (dperf_extent){block, bytes});
        own.bytes += bytes;
        own.peak_bytes = own.bytes > own.peak_bytes ? own.bytes : own.peak_bytes;
        dperf_thread_is_inside = false;
    }
    return block;
}

/* NULL unless the ranks may share this allocation. */
static void *try_folding(size_t bytes, size_t alignment, const void *caller)
{
    if (bytes < DPERF_LEAST_FOLDED_BYTES || !is_programs_call()) {
        return NULL;
    }
    dperf_thread_is_inside = true;
    void *const block = dperf_fold(bytes, alignment, caller);
    dperf_thread_is_inside = false;
    return block;
}

static void *allocate(size_t bytes, size_t alignment, const void *caller)
{
    void *const folded = try_folding(bytes, alignment, caller);
    return list(folded                        ? folded
                : alignment > USUAL_ALIGNMENT ? __libc_memalign(alignment, bytes)
                                              : __libc_malloc(bytes),
                bytes);
}

/* What a shared array holds is of no consequence, so it is not cleared. */
static void *allocate_zeroed(size_t count, size_t size, const void *caller)
{
    size_t bytes = 0;
    void *const folded =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : try_folding(bytes, USUAL_ALIGNMENT, caller);
    return list(folded ? folded : __libc_calloc(count, size), bytes);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved, and SMPI's say less.
DPERF_INTERPOSER void free(void *block)
{
    const bool is_folded = dperf_is_folded(block);
    if (is_programs_call() && (is_folded || malloc_usable_size(block) >= LEAST_LISTED_BYTES)) {
        dperf_thread_is_inside = true;
        unlist(block);
        if (is_folded) {
            dperf_release_folded(block);
        }
        dperf_thread_is_inside = false;
    }
    if (!is_folded) {
        __libc_free(block);
    }
}

DPERF_INTERPOSER void *realloc(void *block, size_t bytes)
{
    if (dperf_is_folded(block)) {
        const size_t held = dperf_folded_bytes(block);
        void *const moved = list(__libc_malloc(bytes), bytes);
        if (moved) {
            memcpy(moved, block, held < bytes ? held : bytes);
            free(block);
        }
        return moved;
    }
    if (is_programs_call()) {
        unlist(block);
    }
    return list(__libc_realloc(block, bytes), bytes);
}

DPERF_INTERPOSER void *malloc(size_t bytes)
{
    return allocate(bytes, USUAL_ALIGNMENT, CALLER);
}

DPERF_INTERPOSER void *calloc(size_t count, size_t size)
{
    return allocate_zeroed(count, size, CALLER);
}

DPERF_INTERPOSER void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate(bytes, alignment, CALLER);
}

DPERF_INTERPOSER void *memalign(size_t alignment, size_t bytes)
{
    return allocate(bytes, alignment, CALLER);
}

DPERF_INTERPOSER int posix_memalign(void **place, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) {
        return EINVAL;
    }
    void *const block = allocate(bytes, alignment, CALLER);
    *place = block ? block : *place;
    return block ? 0 : ENOMEM;
}

DPERF_INTERPOSER int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    (void)info;
    return (*(void **)baseptr = allocate((size_t)size, USUAL_ALIGNMENT, CALLER)) ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

DPERF_INTERPOSER int MPI_Free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}

/* C++'s new, whose own definition throws where there is no memory. Its delete calls free. */
#define OPERATOR_NEW(name, parameters, arguments, alignment)                                                           \
    DPERF_INTERPOSER void *name parameters;                                                                            \
    void *name parameters                                                                                              \
    {                                                                                                                  \
        void *const block = allocate(bytes, alignment, CALLER);                                                        \
        return block ? block : ((__typeof__(&name))dperf_find_next(#name, CALLER))arguments;                           \
    }

OPERATOR_NEW(_Znwm, (size_t bytes), (bytes), USUAL_ALIGNMENT)
OPERATOR_NEW(_Znam, (size_t bytes), (bytes), USUAL_ALIGNMENT)
OPERATOR_NEW(_ZnwmSt11align_val_t, (size_t bytes, size_t alignment), (bytes, alignment), alignment)
OPERATOR_NEW(_ZnamSt11align_val_t, (size_t bytes, size_t alignment), (bytes, alignment), alignment)

/* Where smpicc's macros lead. SMPI's own keep accounts, which would be timed as the program's work. */
DPERF_INTERPOSER void *smpi_shared_malloc_intercept(size_t bytes, const char *file, int line)
{
    (void)file, (void)line;
    return allocate(bytes, USUAL_ALIGNMENT, CALLER);
}

DPERF_INTERPOSER void *smpi_shared_calloc_intercept(size_t count, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return allocate_zeroed(count, size, CALLER);
}

DPERF_INTERPOSER void *smpi_shared_realloc_intercept(void *block, size_t bytes, const char *file, int line)
{
    (void)file, (void)line;
    return realloc(block, bytes);
}

/* SMPI_SHARED_MALLOC is an allocation like any other: the analysis decides whether the ranks may share it. */
DPERF_INTERPOSER void *smpi_shared_malloc(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return allocate(size, USUAL_ALIGNMENT, CALLER);
}

DPERF_INTERPOSER void smpi_shared_free(void *data)
{
    free(data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

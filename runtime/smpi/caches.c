#include "runtime/smpi/caches.h"

#include "common/base/hash.h"
#include "common/probes/system_facts.h"
#include "runtime/recorder/inside.h"
#include "runtime/smpi/heap.h"
#include "runtime/smpi/images.h"

#include <math.h>
#include <string.h>

enum {
    LINE_BYTES = 64,
    NEAR_BYTES = 4096,
    USUAL_CACHE_BYTES = 16 << 20
};

/* Fetching this many times the cache's size leaves nothing older in it. */
static const double FLUSHING_FACTOR = 2;
static const double FETCHED_BYTES_PER_NS = 10;
/* Restoring may take this many times as long as the work that it is for. */
static const double MOST_COST_OF_STRETCH = 4;
static const double MOST_COST_OF_BLOCK = 200;
static const double LEAST_RESTORED_NS = 1500;

static struct {
    size_t bytes;     /* of the last level */
    size_t own_bytes; /* of the level before, which a core has to itself */
    size_t sharers;   /* cores */
    char *neighbours; /* stands for their memory */
    size_t neighbours_at;
    dperf_map by_caller;
    DPERF_ARRAY(double) usual_ns; /* of the stretch after each caller */
} cache;

static DPERF_RANK_LOCAL const char *own_stack_top;
static DPERF_RANK_LOCAL bool is_restored; /* in this stretch */

void dperf_caches_begin_rank(const void *stack_top)
{
    own_stack_top = stack_top;
    if (cache.bytes == 0) {
        const int level = dperf_cache_bytes(3) > 0 ? 3 : 2;
        cache.bytes = dperf_cache_bytes(level) > 0 ? (size_t)dperf_cache_bytes(level) : USUAL_CACHE_BYTES;
        cache.own_bytes = (size_t)dperf_cache_bytes(level - 1);
        cache.sharers = dperf_cache_sharers(level);
    }
}

static dperf_extent image_data(uint32_t index)
{
    const dperf_image *const image = dperf_image_at(index);
    const uintptr_t base = dperf_image_base(index);
    return (dperf_extent){(const char *)(base + image->data_start), /* NOLINT(performance-no-int-to-ptr) */
                          base ? image->end - image->data_start : 0};
}

static dperf_extent stack(void)
{
    const char *const bottom = __builtin_frame_address(0);
    return (dperf_extent){bottom, (uintptr_t)own_stack_top - (uintptr_t)bottom};
}

static size_t footprint(void)
{
    size_t bytes = dperf_heap_bytes() + stack().bytes;
    for (uint32_t i = 0; i < dperf_image_count(); i++) {
        bytes += image_data(i).bytes;
    }
    return bytes;
}

bool dperf_caches_hold_rank(void)
{
    return footprint() * cache.sharers <= cache.bytes;
}

/* A hint does not fault, so a page that was never touched stays so. */
static void fetch(dperf_extent extent)
{
    for (size_t at = 0; at < extent.bytes; at += LINE_BYTES) {
        __builtin_prefetch(extent.start + at);
    }
}

static size_t flushing_bytes(void)
{
    return (size_t)(FLUSHING_FACTOR * (double)cache.bytes);
}

static void read_for_neighbours(size_t bytes)
{
    if (bytes > 0 && !cache.neighbours) {
        cache.neighbours = memset(dperf_alloc(flushing_bytes(), 1), 1, flushing_bytes());
    }
    for (size_t done = 0; done < bytes; done += LINE_BYTES) {
        (void)((const volatile char *)cache.neighbours)[cache.neighbours_at];
        cache.neighbours_at =
            cache.neighbours_at + 2 * LINE_BYTES > flushing_bytes() ? 0 : cache.neighbours_at + LINE_BYTES;
    }
}

/* What passes through the shared cache between two uses of the rank's data. */
static size_t node_bytes(void)
{
    return footprint() * (footprint() > cache.own_bytes ? cache.sharers : 1);
}

static double restoring_ns(void)
{
    return fmin((double)node_bytes(), (double)flushing_bytes()) / FETCHED_BYTES_PER_NS;
}

/* The rank goes through its memory, and then the other cores through theirs. So when the rank comes to a line again, as
 * much has passed through the cache since as in a real run. */
static void restore(void)
{
    const bool was_inside = dperf_thread_is_inside;
    dperf_thread_is_inside = is_restored = true;
    const size_t all_bytes = node_bytes();
    if (all_bytes > flushing_bytes()) {
        read_for_neighbours(flushing_bytes());
    } else {
        DPERF_EACH (block, *dperf_heap_blocks()) {
            fetch(*block);
        }
        for (uint32_t i = 0; i < dperf_image_count(); i++) {
            fetch(image_data(i));
        }
        read_for_neighbours(all_bytes - all_bytes / (all_bytes > cache.own_bytes ? cache.sharers : 1));
        fetch(stack());
    }
    dperf_thread_is_inside = was_inside;
}

static double *usual_ns_after(const void *caller)
{
    const uint32_t fresh = (uint32_t)cache.usual_ns.count;
    const uint32_t index = dperf_map_intern(&cache.by_caller, dperf_original_address((uintptr_t)caller), fresh);
    if (index == fresh) {
        DPERF_PUSH(cache.usual_ns, INFINITY);
    }
    return &cache.usual_ns.items[index];
}

static dperf_extent first_part(dperf_extent extent)
{
    return (dperf_extent){extent.start, extent.bytes < NEAR_BYTES ? extent.bytes : NEAR_BYTES};
}

/* However short a stretch is, it needs the code after the call, the table of imported functions and the stack. */
static void fetch_surroundings(const void *caller)
{
    fetch((dperf_extent){caller, NEAR_BYTES / 8});
    const uint32_t image = dperf_image_of((uintptr_t)caller);
    if (image < dperf_image_count()) {
        fetch(first_part(image_data(image)));
    }
    fetch(first_part(stack()));
}

void dperf_caches_begin_stretch(const void *caller)
{
    fetch_surroundings(caller);
    is_restored = false;
    const double usual_ns = *usual_ns_after(caller);
    if (usual_ns > LEAST_RESTORED_NS && restoring_ns() < MOST_COST_OF_STRETCH * usual_ns) {
        restore();
    }
}

void dperf_caches_end_stretch(const void *caller, double ns)
{
    double *const usual_ns = usual_ns_after(caller);
    *usual_ns = isinf(*usual_ns) ? ns : *usual_ns + (ns - *usual_ns) / 8;
}

void dperf_caches_prepare(double expected_ns, bool again)
{
    if ((again || !is_restored) && restoring_ns() < MOST_COST_OF_BLOCK * expected_ns) {
        restore();
    }
}

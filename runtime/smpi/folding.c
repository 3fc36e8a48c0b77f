#include "runtime/smpi/folding.h"

#include "common/base/hash.h"
#include "common/base/measuring.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"
#include "runtime/smpi/allocation_sites.h"
#include "runtime/smpi/ledger.h"
#include "runtime/smpi/sampler.h"
#include "runtime/smpi/timeline.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_ARENAS = 64,
    FIRST_ARENA_BYTES = 16 << 20,
    SIZES_PER_DOUBLING = 8,
    /* As malloc does it: a header before each block, own pages for a large one, and new pages each time for a huge one.
     */
    HEADER_BYTES = 16,
    MAPPED_BYTES = 128 << 10,
    ALWAYS_MAPPED_BYTES = 32 << 20,
    PROBE_BYTES = 8 << 20,
    PROBE_TRIALS = 5
};

/* That of a fault varies with the state of the kernel. */
static const double PAGE_COST_ERROR = 0.2;

typedef struct {
    char *start;
    uint64_t resident; /* pages */
    uint64_t touched;  /* the most that one rank touched first */
} slot;

/* For each page that a rank allocates at one site. A pool whose ranks all skip its loops is never touched, so the pool
 * that is touched most sets these. */
typedef struct {
    dperf_price touch;
    dperf_price release;
} page_prices;

/* The arrays of about one size that are allocated at one site. A rank's Nth live one is the Nth slot. */
typedef struct {
    const dperf_allocation_site *site;
    size_t bytes;
    DPERF_ARRAY(slot) slots;
    uint64_t touched;
    uint64_t asked; /* pages, by the ranks that made the slots */
    page_prices *prices;
} pool;

typedef struct {
    uint32_t pool;
    uint32_t slot;
    uint64_t pages;
    uint64_t touched;
    uint32_t next_unused; /* of the same pool, plus 1 */
    bool is_live;
    bool is_reused;
} holding;

static struct {
    struct {
        char *start;
        size_t bytes;
    } arenas[MOST_ARENAS];
    atomic_uint arena_count;
    size_t used; /* of the last */
    DPERF_ARRAY(pool *) pools;
    dperf_map by_key;
    double touch_ns;
    double release_ns;
} common;

static DPERF_RANK_LOCAL struct {
    DPERF_ARRAY(holding) holdings;
    dperf_map by_start;
    dperf_map taken;  /* slots, by pool */
    dperf_map unused; /* the first such holding plus 1, by pool */
    bool is_timed;
} own;

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *map_memory(size_t bytes)
{
    void *const start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static void probe_pages(void)
{
    double touches[PROBE_TRIALS] = {0};
    double releases[PROBE_TRIALS] = {0};
    const size_t page = page_bytes();
    for (size_t trial = 0; trial < PROBE_TRIALS; trial++) {
        volatile char *const memory = map_memory(PROBE_BYTES);
        const uint64_t start = dperf_cpu_ns();
        for (size_t at = 0; memory && at < PROBE_BYTES; at += page) {
            memory[at] = 1;
        }
        const uint64_t middle = dperf_cpu_ns();
        if (memory) {
            munmap((void *)memory, PROBE_BYTES);
        }
        releases[trial] = (double)(dperf_cpu_ns() - middle) * (double)page / PROBE_BYTES;
        touches[trial] = (double)(middle - start) * (double)page / PROBE_BYTES;
    }
    common.touch_ns = dperf_median(touches, PROBE_TRIALS);
    common.release_ns = dperf_median(releases, PROBE_TRIALS);
}

double dperf_page_touch_ns(void)
{
    if (common.touch_ns == 0) {
        probe_pages();
    }
    return common.touch_ns;
}

size_t dperf_folded_bytes(const void *block)
{
    for (unsigned i = 0; i < common.arena_count; i++) {
        const size_t offset = (uintptr_t)block - (uintptr_t)common.arenas[i].start;
        if (offset < common.arenas[i].bytes) {
            return common.arenas[i].bytes - offset;
        }
    }
    return 0;
}

bool dperf_is_folded(const void *block)
{
    return dperf_folded_bytes(block) > 0;
}

static size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static char *carve(size_t bytes, size_t alignment)
{
    const unsigned count = common.arena_count;
    const size_t room = bytes + alignment + 2 * page_bytes();
    if (count == 0 || common.used + room > common.arenas[count - 1].bytes) {
        const size_t least = count ? 2 * common.arenas[count - 1].bytes : FIRST_ARENA_BYTES;
        const size_t size = room > least ? room : least;
        if (count == MOST_ARENAS || !(common.arenas[count].start = map_memory(size))) {
            return NULL;
        }
        common.arenas[count].bytes = size;
        common.used = 0;
        common.arena_count++;
    }
    char *const arena = common.arenas[common.arena_count - 1].start;
    const size_t header = bytes >= MAPPED_BYTES ? round_up(common.used, page_bytes()) : common.used;
    const size_t offset = round_up((uintptr_t)arena + header + HEADER_BYTES, alignment) - (uintptr_t)arena;
    common.used = offset + bytes;
    return arena + offset;
}

static void set_prices(pool *each)
{
    const double share = fmin(1, (double)each->touched / fmax(1, (double)each->asked));
    if (share * dperf_page_touch_ns() > each->prices->touch.ns_per_unit) {
        *each->prices =
            (page_prices){{share * common.touch_ns, PAGE_COST_ERROR}, {share * common.release_ns, PAGE_COST_ERROR}};
    }
}

static page_prices *prices_at(const dperf_allocation_site *site)
{
    DPERF_EACH (other, common.pools) {
        if ((*other)->site->block.loop_id == site->block.loop_id) {
            return (*other)->prices;
        }
    }
    return dperf_alloc(1, sizeof(page_prices));
}

static uint32_t find_pool(const dperf_allocation_site *site, size_t bytes, size_t alignment)
{
    const size_t capacity = round_up(bytes, ((size_t)1 << (63 - __builtin_clzl(bytes))) / SIZES_PER_DOUBLING);
    const uint32_t fresh = (uint32_t)common.pools.count;
    const uint32_t index = dperf_map_intern(
        &common.by_key, dperf_hash_mix(dperf_hash_mix(site->block.loop_id, capacity), alignment), fresh);
    if (index == fresh) {
        pool *const added = dperf_alloc(1, sizeof *added);
        *added = (pool){.site = site, .bytes = capacity, .prices = prices_at(site)};
        DPERF_PUSH(common.pools, added);
    }
    return index;
}

static uint64_t pages_for(size_t bytes)
{
    return round_up(bytes, page_bytes()) / page_bytes();
}

static holding *take_slot(uint32_t index, size_t bytes, size_t alignment)
{
    pool *const from = common.pools.items[index];
    const uint32_t unused = dperf_map_intern(&own.unused, index, 0);
    if (unused) {
        dperf_map_put(&own.unused, index, own.holdings.items[unused - 1].next_unused);
        own.holdings.items[unused - 1].is_reused = true;
        return &own.holdings.items[unused - 1];
    }
    const uint32_t next = dperf_map_intern(&own.taken, index, 0);
    if (next == from->slots.count) {
        char *const start = carve(from->bytes, alignment);
        if (!start) {
            return NULL;
        }
        DPERF_PUSH(from->slots, (slot){.start = start});
        from->asked += pages_for(bytes);
    }
    dperf_map_put(&own.taken, index, next + 1);
    dperf_map_put(&own.by_start, (uintptr_t)from->slots.items[next].start, (uint32_t)own.holdings.count);
    DPERF_PUSH(own.holdings, (holding){.pool = index, .slot = next});
    return &own.holdings.items[own.holdings.count - 1];
}

/* malloc keeps the pages of an array that is freed and allocated over and over, unless it is huge. */
static bool has_new_pages(const holding *held)
{
    return own.is_timed && (!held->is_reused || common.pools.items[held->pool]->bytes > ALWAYS_MAPPED_BYTES);
}

static void charge(const holding *held, const dperf_price *price)
{
    dperf_ledger_skip(dperf_ledger_estimate(&common.pools.items[held->pool]->site->block, price), held->pages);
    dperf_rank_advance((double)held->pages * price->ns_per_unit);
}

static void charge_touches(const holding *held)
{
    if (has_new_pages(held)) {
        charge(held, &common.pools.items[held->pool]->prices->touch);
    }
}

void *dperf_fold(size_t bytes, size_t alignment, const void *caller)
{
    if (dperf_sampler_is_timing() || !dperf_may_fold_for(caller) || bytes > PTRDIFF_MAX / 2 || alignment == 0) {
        return NULL;
    }
    dperf_stretch_pause();
    const dperf_allocation_site *const site = dperf_foldable_site();
    holding *const held = site ? take_slot(find_pool(site, bytes, alignment), bytes, alignment) : NULL;
    if (held) {
        held->is_live = true;
        held->pages = pages_for(bytes);
        charge_touches(held);
        dperf_results_become_stale();
    }
    dperf_stretch_resume();
    return held ? common.pools.items[held->pool]->slots.items[held->slot].start : NULL;
}

void dperf_release_folded(void *block)
{
    const uint32_t *const found = dperf_map_find(&own.by_start, (uintptr_t)block);
    if (!found || !own.holdings.items[*found].is_live) {
        return;
    }
    dperf_stretch_pause();
    holding *const held = &own.holdings.items[*found];
    const pool *const from = common.pools.items[held->pool];
    if (has_new_pages(held) && from->bytes >= MAPPED_BYTES) {
        charge(held, &from->prices->release);
    }
    held->is_live = false;
    held->next_unused = dperf_map_intern(&own.unused, held->pool, 0);
    dperf_map_put(&own.unused, held->pool, *found + 1);
    dperf_stretch_resume();
}

/* Each page belongs to the slot in which it ends. */
static uint64_t resident_pages(const slot *each, size_t bytes)
{
    static DPERF_ARRAY(unsigned char) flags;
    const size_t offset = (uintptr_t)each->start % page_bytes();
    const size_t pages = (offset + bytes) / page_bytes();
    DPERF_RESERVE(flags, pages);
    uint64_t resident = 0;
    if (each->resident == pages || mincore(each->start - offset, pages * page_bytes(), flags.items) != 0) {
        return each->resident;
    }
    for (size_t i = 0; i < pages; i++) {
        resident += flags.items[i] & 1;
    }
    return resident > each->resident ? resident : each->resident;
}

uint64_t dperf_folding_note_touches(void)
{
    uint64_t new_pages = 0;
    DPERF_EACH (held, own.holdings) {
        pool *const from = common.pools.items[held->pool];
        slot *const each = &from->slots.items[held->slot];
        const uint64_t added = held->is_live ? resident_pages(each, from->bytes) - each->resident : 0;
        each->resident += added;
        new_pages += added;
        held->touched += own.is_timed ? added : 0;
        if (held->touched > each->touched) {
            from->touched += held->touched - each->touched;
            each->touched = held->touched;
            set_prices(from);
        }
    }
    return new_pages;
}

void dperf_folding_start(void)
{
    dperf_folding_note_touches();
    own.is_timed = true;
    DPERF_EACH (held, own.holdings) {
        if (held->is_live) {
            charge_touches(held);
        }
    }
}

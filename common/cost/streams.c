/* A model of caches. What one iteration of a loop touches is still there for the next if it fits. The loop then misses
 * only what it touches in all, and otherwise what each iteration misses. */
#include "common/cost/walker.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_STREAMS = 192,
    TRANSLATED_PAGES = 3072,
    SHORT_RUN = 2 * DPERF_LINE_BYTES,
    LARGEST_ELEMENT = 32,
    FEW_ACCESSES = 64, /* whose lines any cache holds, wherever they are */
    USUAL_WAYS = 12,
    MOST_RECENT = 48,
    RESIDENCE_SAMPLES = 8
};

/* A written line goes back too. A triad, by which lines are priced, averages 1. */
static const double read_weight = 0.8;
static const double write_weight = 1.4;

static dperf_stream stream_of(const dperf_walker *walker, const dperf_value *pointer, double bytes, bool writes)
{
    const dperf_object *const object = &walker->memory.objects.items[pointer->object];
    const bool is_bounded = pointer->object && !pointer->roams && object->kind < DPERF_OBJECT_UNSEEN;
    dperf_stream stream = {.low = (double)pointer->integer,
                           .span = bytes,
                           .run = bytes,
                           .runs = 1,
                           .floor = is_bounded ? (double)object->address : 0,
                           .ceiling = is_bounded ? (double)(object->address + object->size) : INFINITY,
                           .irregular = pointer->irregular,
                           .writes = writes,
                           .is_known = pointer->is_known,
                           .is_global = object->kind == DPERF_OBJECT_GLOBAL};
    memcpy(stream.slope, pointer->slope, sizeof stream.slope);
    return stream;
}

static void add_stream(dperf_streams *streams, const dperf_stream *stream)
{
    DPERF_EACH (other, *streams) {
        if (other->low == stream->low && other->span == stream->span && other->instruction == stream->instruction &&
            memcmp(other->slope, stream->slope, sizeof other->slope) == 0) {
            other->writes |= stream->writes;
            return;
        }
    }
    if (streams->count < MOST_STREAMS) {
        DPERF_PUSH(*streams, *stream);
    }
}

void dperf_note_access(dperf_walker *walker, const dperf_walker_frame *frame, const dperf_instruction *instruction,
                       const dperf_value *pointer)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    if (level->records) {
        dperf_stream stream =
            stream_of(walker, pointer, (double)instruction->number, instruction->action == DPERF_DO_STORE);
        stream.frame = frame;
        stream.instruction = instruction;
        add_stream(&level->streams, &stream);
    }
}

void dperf_hand_up_streams(dperf_loop_level *from, dperf_loop_level *to, bool as_own)
{
    DPERF_EACH (stream, from->typical) {
        stream->frame = NULL;
        stream->instruction = as_own ? stream->instruction : NULL;
        if (to->records) {
            add_stream(&to->streams, stream);
        }
    }
}

static double lines_of(const dperf_stream *stream)
{
    const double spare = DPERF_LINE_BYTES - sizeof(double);
    return fmin(stream->runs * (stream->run + spare), stream->span + spare) / DPERF_LINE_BYTES;
}

static double pages_of(const dperf_stream *stream)
{
    return fmin(stream->runs * (1 + stream->run / DPERF_PAGE_BYTES), 1 + stream->span / DPERF_PAGE_BYTES);
}

/* Lines whose distance is a multiple of a large power of 2 crowd into few of a cache's sets. */
static double room_of(const dperf_stream *stream)
{
    const uint64_t pitch = (uint64_t)stream->pitch | DPERF_PAGE_BYTES;
    const double spacing = stream->runs > 1 ? (double)(pitch & -pitch) : 0;
    return fmax(lines_of(stream) * DPERF_LINE_BYTES, fmin(stream->span, stream->runs * spacing));
}

/* Whether `other` was taken into `stream`. */
static bool absorb(dperf_stream *stream, const dperf_stream *other)
{
    const double low = fmin(stream->low, other->low);
    const double span = fmax(stream->low + stream->span, other->low + other->span) - low;
    if (span > stream->span + other->span + sizeof(double) || stream->floor != other->floor) {
        return false;
    }
    if (stream->runs == 1 && (other->runs == 1 || span < 1.1 * stream->span)) {
        stream->run = span;
    } else if (stream->runs > 1 && other->runs > 1 && stream->pitch == other->pitch) {
        const double apart = fabs(remainder(stream->low - other->low, stream->pitch));
        if (apart > fmax(stream->run, other->run) + DPERF_LINE_BYTES) {
            return false;
        }
        stream->runs = fmax(stream->runs, other->runs) * span / fmax(stream->span, other->span);
        stream->run = fmin(stream->pitch, fmax(fmax(stream->run, other->run), fmin(stream->run, other->run) + apart));
    } else {
        return false;
    }
    stream->is_strided = stream->span > 2 * other->span ? stream->is_strided : stream->is_strided || other->is_strided;
    stream->writes |= other->writes && 2 * other->span > stream->span;
    stream->low = low;
    stream->span = span;
    return true;
}

static int by_falling_span(const void *a, const void *b)
{
    const double first = ((const dperf_stream *)a)->span;
    const double second = ((const dperf_stream *)b)->span;
    return (first < second) - (first > second);
}

typedef struct {
    dperf_stream streams[MOST_STREAMS]; /* without overlaps */
    size_t count;
    double room[DPERF_MISS_LEVELS]; /* that they take, as a share of each level */
} footprint;

static const footprint *footprint_of(const dperf_walker *walker, const dperf_streams *streams)
{
    static footprint result;
    static dperf_stream sorted[MOST_STREAMS];
    memcpy(sorted, streams->count ? streams->items : sorted + 1, streams->count * sizeof *sorted);
    qsort(sorted, streams->count, sizeof *sorted, by_falling_span);
    result.count = 0;
    for (size_t i = 0; i < streams->count; i++) {
        size_t into = 0;
        while (into < result.count && !absorb(&result.streams[into], &sorted[i])) {
            into++;
        }
        if (into == result.count) {
            result.streams[result.count++] = sorted[i];
        }
    }
    double bytes = 0;
    double pages = 0;
    for (size_t i = 0; i < result.count; i++) {
        bytes += room_of(&result.streams[i]);
        pages += pages_of(&result.streams[i]);
    }
    for (size_t level = 0; level < DPERF_CACHE_LEVELS; level++) {
        result.room[level] = bytes / walker->study->costs.of[DPERF_CORE_L1_BYTES + level];
    }
    result.room[DPERF_PAGE_LEVEL] = pages / TRANSLATED_PAGES;
    return &result;
}

/* The share of some data that a cache keeps. Caches lose some well before they are full, and keep some after. */
static double kept_share(double room)
{
    return fmin(1, fmax(0, 1.5 - room));
}

static double cold_misses(const dperf_stream *stream, size_t level)
{
    return level == DPERF_PAGE_LEVEL ? stream->is_strided * pages_of(stream)
                                     : lines_of(stream) * (stream->writes ? write_weight : read_weight);
}

static void stretch(dperf_stream *stream, double slope, double iteration, double trips)
{
    const double step = fabs(slope);
    const double added = step * (trips - 1);
    if (added == 0) {
        return;
    }
    stream->low += fmin(-iteration * slope, (trips - 1 - iteration) * slope);
    if (step <= stream->run + DPERF_LINE_BYTES && (stream->runs == 1 || step < stream->pitch)) {
        stream->run += added;
    } else if (stream->runs == 1) {
        stream->is_strided |= stream->run < SHORT_RUN;
        stream->runs = trips;
        stream->pitch = step;
    } else if (step < stream->span && 2 * step >= stream->pitch) {
        stream->runs += added / stream->pitch;
    } else {
        stream->runs *= trips;
        stream->pitch = fmin(stream->pitch, step);
    }
    stream->span += added;
}

/* Single elements in no order, anywhere in a range. Those that come again miss as the range outgrows each level. */
static bool scatter(const dperf_walker *walker, dperf_stream *stream, double slope, double trips, dperf_misses *misses)
{
    const double range = fmin(slope != 0 ? 3 * fabs(slope) : INFINITY, stream->ceiling - stream->floor);
    if (range == INFINITY) {
        return false;
    }
    stream->low = fmax(stream->floor, fmin(stream->low - range / 2, stream->ceiling - range));
    stream->span = fmax(range, stream->run);
    stream->runs = fmax(1, fmin(trips, range / DPERF_LINE_BYTES));
    stream->pitch = floor(stream->span / stream->runs / 128) * 128 + DPERF_LINE_BYTES;
    stream->is_strided = range > DPERF_PAGE_BYTES;
    for (size_t level = 0; level < DPERF_MISS_LEVELS; level++) {
        const double held = level == DPERF_PAGE_LEVEL ? TRANSLATED_PAGES * DPERF_PAGE_BYTES
                                                      : walker->study->costs.of[DPERF_CORE_L1_BYTES + level];
        misses->of[level][1] += (trips - stream->runs) * fmax(0, 1 - held / range);
    }
    return true;
}

static void clip(dperf_stream *stream)
{
    const double span = fmax(1, fmin(stream->span, stream->ceiling - stream->floor));
    stream->low = fmax(stream->floor, fmin(stream->low, stream->ceiling - span));
    stream->span = span;
    if (stream->runs == 1 || stream->run >= stream->pitch || stream->runs * stream->run >= span) {
        stream->run = fmin(span, stream->runs * stream->run);
        stream->runs = 1;
    }
}

/* Elements that lie whole pages apart all fall in one set. What that costs differs severalfold between processors. */
static bool overfills_a_set(const dperf_stream *stream, int32_t slope, double trips)
{
    return stream->span <= LARGEST_ELEMENT && slope != 0 && slope % DPERF_PAGE_BYTES == 0 && trips > USUAL_WAYS;
}

void dperf_finish_streams(dperf_walker *walker, uint32_t place)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    const uint32_t own = walker->depth - 1;
    double kept[DPERF_MISS_LEVELS];
    const footprint *const one = footprint_of(walker, &level->typical);
    for (size_t i = 0; i < DPERF_MISS_LEVELS; i++) {
        kept[i] = kept_share(one->room[i]);
    }
    dperf_misses again = {0};
    DPERF_EACH (stream, level->typical) {
        const bool is_irregular = stream->irregular >> own & 1;
        if (!is_irregular) {
            if (overfills_a_set(stream, stream->slope[own], level->trips)) {
                dperf_note_doubt(walker, DPERF_DOUBT_CONFLICT, place, 0, NULL);
            }
            stretch(stream, stream->slope[own], level->typical_iteration, level->trips);
        } else if (stream->span > LARGEST_ELEMENT) { /* as with an index that runs on through several loops */
            const bool is_scattered = stream->runs > 1 && stream->is_strided;
            if (!is_scattered || !scatter(walker, stream, fmax(stream->span / 3, fabs((double)stream->slope[own])),
                                          level->trips * stream->runs, &again)) {
                stretch(stream, stream->span, stream->is_known ? level->typical_iteration : 0, level->trips);
            }
        } else if (!scatter(walker, stream, stream->slope[own], level->trips, &again) && level->trips > FEW_ACCESSES) {
            dperf_note_doubt(walker, DPERF_DOUBT_ADDRESS, place, 0, NULL);
        }
        stream->slope[own] = 0;
        stream->irregular &= (uint8_t)~(1U << own);
        clip(stream);
    }
    const footprint *const all = footprint_of(walker, &level->typical);
    for (size_t i = 0; i < DPERF_MISS_LEVELS; i++) {
        double cold[2] = {0};
        for (size_t j = 0; j < all->count; j++) {
            cold[all->streams[j].is_strided] += cold_misses(&all->streams[j], i);
        }
        for (size_t kind = 0; kind < 2; kind++) {
            double *const misses = &level->misses.of[i][kind];
            *misses = kept[i] * cold[kind] + (1 - kept[i]) * fmax(*misses, cold[kind]) + again.of[i][kind];
        }
    }
}

/* The share of a range of the running program's pages that is not in memory. */
static double absent_share(double low, double high)
{
    double absent = 0;
    for (int i = 0; i < RESIDENCE_SAMPLES; i++) {
        const uintptr_t page = (uintptr_t)(low + (high - low) * (i + 0.5) / RESIDENCE_SAMPLES) * DPERF_PAGE_BYTES;
        unsigned char state = 1;
        absent += mincore((void *)page, 1, &state) == 0 && !(state & 1); /* NOLINT(performance-no-int-to-ptr) */
    }
    return absent / RESIDENCE_SAMPLES;
}

double dperf_touch(dperf_walker *walker, double low, double high)
{
    dperf_cache_state *const cache = &walker->cache;
    if (low >= (double)DPERF_FIRST_SCRATCH_ADDRESS || low < DPERF_PAGE_BYTES) {
        return 0;
    }
    const dperf_region pages = {floor(low / DPERF_PAGE_BYTES), ceil(high / DPERF_PAGE_BYTES), 0, 0};
    dperf_region joined = pages;
    double fresh = pages.high - pages.low;
    size_t first = 0;
    for (size_t end = cache->touched.count; first < end;) {
        const size_t middle = (first + end) / 2;
        *(cache->touched.items[middle].high < pages.low ? &first : &end) =
            middle + (cache->touched.items[middle].high < pages.low);
    }
    size_t end = first;
    for (; end < cache->touched.count && cache->touched.items[end].low <= pages.high; end++) {
        const dperf_region *const old = &cache->touched.items[end];
        fresh -= fmin(old->high, pages.high) - fmax(old->low, pages.low);
        joined.low = fmin(joined.low, old->low);
        joined.high = fmax(joined.high, old->high);
    }
    DPERF_RESERVE(cache->touched, cache->touched.count + 1);
    memmove(cache->touched.items + first + 1, cache->touched.items + end, (cache->touched.count - end) * sizeof joined);
    cache->touched.count = cache->touched.count + 1 - (end - first);
    cache->touched.items[first] = joined;
    return fresh > 0 && low < (double)DPERF_FIRST_ADDRESS
               ? fmin(fresh, (pages.high - pages.low) * absent_share(pages.low, pages.high))
               : fresh;
}

/* Returns the share of a stream that an earlier nest used, and sets the bytes used since then. */
static double recall(const dperf_cache_state *cache, const dperf_stream *stream, double *distance)
{
    const dperf_region *best = NULL;
    double share = 0;
    DPERF_EACH (region, cache->recent) {
        const double common = fmin(region->high, stream->low + stream->span) - fmax(region->low, stream->low);
        const double own = fmin(common / stream->span, region->bytes / (lines_of(stream) * DPERF_LINE_BYTES));
        if (own > 1.1 * share || (best && own > 0.9 * share && region->nest > best->nest)) {
            best = region;
            share = own;
        }
    }
    *distance = 0;
    DPERF_EACH (region, cache->recent) {
        *distance += best && region->nest >= best->nest ? region->bytes : 0;
    }
    return fmin(1, share);
}

static void remember(dperf_cache_state *cache, const dperf_stream *stream)
{
    const dperf_region fresh = {stream->low, stream->low + stream->span, lines_of(stream) * DPERF_LINE_BYTES,
                                cache->nests};
    dperf_region *replaced = NULL;
    DPERF_EACH (region, cache->recent) {
        const double common = fmin(region->high, fresh.high) - fmax(region->low, fresh.low);
        if (2 * common > region->high - region->low && 2 * fresh.bytes > region->bytes) {
            *region = fresh;
            return;
        }
        /* Small regions go first, since they say least about what a cache has lost. */
        const double worth = region->bytes / (double)(1 + cache->nests - region->nest);
        replaced =
            !replaced || worth < replaced->bytes / (double)(1 + cache->nests - replaced->nest) ? region : replaced;
    }
    if (replaced && cache->recent.count == MOST_RECENT) {
        *replaced = fresh;
    } else {
        DPERF_PUSH(cache->recent, fresh);
    }
}

dperf_memory_cost dperf_price_memory(dperf_walker *walker, const dperf_streams *streams, dperf_misses misses)
{
    const double *const costs = walker->study->costs.of;
    const footprint *const all = footprint_of(walker, streams);
    dperf_memory_cost cost = {0};
    for (const dperf_stream *stream = all->streams; stream < all->streams + all->count; stream++) {
        double distance = 0;
        /* So little is likely to have been set by plain statements, which are not followed here. */
        const double share = stream->span <= SHORT_RUN ? 1 : recall(&walker->cache, stream, &distance);
        for (size_t level = 0; level < DPERF_CACHE_LEVELS; level++) {
            const double room = fmax(all->room[level], distance / costs[DPERF_CORE_L1_BYTES + level]);
            misses.of[level][stream->is_strided] -= share * kept_share(room) * cold_misses(stream, level);
        }
        const double fresh = dperf_touch(walker, stream->low, stream->low + stream->span);
        cost.ns[DPERF_COST_PAGE_FAULT] += fmin(fresh, pages_of(stream)) * costs[DPERF_COST_PAGE_FAULT];
    }
    walker->cache.nests++;
    for (size_t i = 0; i < all->count && all->streams[i].span > SHORT_RUN; i++) {
        remember(&walker->cache, &all->streams[i]);
    }
    for (size_t kind = 0; kind < 2; kind++) {
        double further = 0;
        for (size_t level = DPERF_CACHE_LEVELS; level-- > 0;) {
            const size_t operation = (kind ? DPERF_COST_L2_STRIDE : DPERF_COST_L2_LINE) + level;
            const double served = fmax(0, misses.of[level][kind] - further);
            cost.overlapped_ns += cost.ns[operation] = served * costs[operation];
            cost.bytes += level == DPERF_CACHE_LEVELS - 1 ? served * DPERF_LINE_BYTES : 0;
            further += served;
        }
    }
    cost.overlapped_ns += cost.ns[DPERF_COST_PAGE_WALK] = misses.of[DPERF_PAGE_LEVEL][1] * costs[DPERF_COST_PAGE_WALK];
    return cost;
}

void dperf_note_range(dperf_walker *walker, const dperf_value *pointer, double bytes, bool writes)
{
    dperf_loop_level *const level = dperf_level_of(walker);
    dperf_stream stream = stream_of(walker, pointer, bytes, writes);
    dperf_misses misses = {0};
    for (size_t i = 0; i < DPERF_CACHE_LEVELS; i++) {
        misses.of[i][0] = cold_misses(&stream, i);
        level->misses.of[i][0] += walker->weight * misses.of[i][0];
    }
    if (level->records) {
        add_stream(&level->streams, &stream);
    } else if (walker->depth == 0 && bytes > SHORT_RUN) {
        const dperf_memory_cost cost = dperf_price_memory(walker, &(dperf_streams){&stream, 1, 1}, misses);
        for (size_t i = 0; i < DPERF_OPERATION_COUNT; i++) {
            level->ns[i] += walker->weight * cost.ns[i];
            level->call_ns += walker->weight * cost.ns[i];
        }
        walker->memory_bytes += walker->weight * cost.bytes;
    }
}

#include "common/trace/store/pooling.h"

#include "common/base/hash.h"
#include "common/base/measuring.h"
#include "common/trace/store/metadata_codec.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LEVELS = 16,
    MOST_POINTS = MOST_LEVELS + 1,
    ALLOWANCE_BYTES = 1 << 28,
    SMALL_DATA_BYTES = 8 << 20 /* below this, the libraries' own data hides any difference */
};

static const double alike_data = 1.6;
static const double least_share = 0.01;  /* of a rank's compute, for a signature of its own */
static const double prior_windows = 0.3; /* that the whole run counts as, beside a stretch's own */
static const double prior_samples = 2;
static const double usual_unevenness = 0.5;
static const double notable_faults = 5000; /* a second, which take about 1% of it */
static const double cliff = 0.15; /* a rate that falls to this share of the one before has met the end of the data */

/* Sums, each term times its weight. */
typedef struct {
    double weight;
    double windows;
    double bytes;
    double rate;
    double squares;
} level;

typedef struct {
    double ns;
    double sampled_ns;
    double work[DPERF_WORK_KINDS];
    double vector_bits;
    double streamed_ns;
    double written;
    double overwritten;
    double faults;
    level levels[MOST_LEVELS];
} findings;

typedef struct {
    uint64_t model;
    dperf_recording_node node;
    DPERF_ARRAY(double) clocks;
    DPERF_ARRAY(double) latencies;
    DPERF_ARRAY(double) bandwidths;
} node_kind;

struct dperf_pool {
    DPERF_ARRAY(double) classes; /* the data of the first rank in each */
    DPERF_ARRAY(findings) found;
    dperf_map numbers; /* by class and stretch */
    DPERF_ARRAY(node_kind) nodes;
};

dperf_pool *dperf_pool_new(void)
{
    return dperf_alloc(1, sizeof(dperf_pool));
}

void dperf_pool_free(dperf_pool *pool)
{
    DPERF_EACH (kind, pool->nodes) {
        free(kind->node.design);
        free(kind->clocks.items);
        free(kind->latencies.items);
        free(kind->bandwidths.items);
    }
    free(pool->nodes.items);
    free(pool->classes.items);
    free(pool->found.items);
    dperf_map_free(&pool->numbers);
    free(pool);
}

static uint64_t class_of(dperf_pool *pool, const dperf_rank_info *info)
{
    const double bytes = fmax(SMALL_DATA_BYTES, (double)info->data_bytes);
    size_t class = 0;
    while (class < pool->classes.count && fabs(log(bytes / pool->classes.items[class])) > log(alike_data)) {
        class ++;
    }
    if (class == pool->classes.count) {
        DPERF_PUSH(pool->classes, bytes);
    }
    return class + 1;
}

/* Class 0 is all ranks, and stretch 0 all stretches. The pointer holds until the next call. */
static findings *findings_of(dperf_pool *pool, uint64_t class, uint64_t stretch)
{
    const uint32_t number =
        dperf_map_intern(&pool->numbers, dperf_hash_mix(class, stretch), (uint32_t)pool->found.count);
    if (number == pool->found.count) {
        DPERF_PUSH(pool->found, {0});
    }
    return &pool->found.items[number];
}

static node_kind *node_of(dperf_pool *pool, const dperf_rank_info *info)
{
    const uint64_t model = dperf_hash_string(info->cpu_model ? info->cpu_model : "");
    DPERF_EACH (kind, pool->nodes) {
        if (kind->model == model) {
            return kind;
        }
    }
    DPERF_PUSH(pool->nodes, {.model = model});
    return &pool->nodes.items[pool->nodes.count - 1];
}

static double vector_work(const double *work)
{
    return work[DPERF_WORK_VECTOR] + work[DPERF_WORK_VECTOR_DIVIDE];
}

static void add_signature(findings *sums, const dperf_signature *signature)
{
    const double ns = signature->sampled_ns;
    const double vector_before = vector_work(sums->work);
    sums->ns += signature->ns;
    sums->faults += signature->ns * signature->faults_per_second;
    sums->sampled_ns += ns;
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_KINDS; kind++) {
        sums->work[kind] += ns * signature->work[kind];
    }
    sums->vector_bits += (vector_work(sums->work) - vector_before) * signature->vector_bits;
    sums->streamed_ns += signature->written ? ns : 0;
    sums->written += ns * signature->written;
    sums->overwritten += ns * signature->overwritten;
    for (size_t i = 0; i < signature->traffic.count && i < MOST_LEVELS; i++) {
        const dperf_traffic_point *const point = &signature->traffic.items[i];
        level *const sum = &sums->levels[i];
        *sum = (level){sum->weight + point->weight, sum->windows + point->windows,
                       sum->bytes + point->weight * (double)point->cache_bytes,
                       sum->rate + point->weight * point->bytes_per_ms, sum->squares + point->weight * point->squares};
    }
}

static bool decode_unpooled(const dperf_bytes *encoded, dperf_rank_info *info, dperf_arena *arena)
{
    return dperf_rank_info_decode(info, dperf_input_over(encoded->items, encoded->count), arena) &&
           info->signatures.count > 0 && info->signatures.items[0].ns > 0;
}

void dperf_pool_add(dperf_pool *pool, const dperf_bytes *encoded)
{
    dperf_arena arena = {.allowance = ALLOWANCE_BYTES};
    dperf_rank_info info = {0};
    if (decode_unpooled(encoded, &info, &arena)) {
        const uint64_t class = class_of(pool, &info);
        DPERF_EACH (signature, info.signatures) {
            add_signature(findings_of(pool, class, dperf_stretch_key(&info, signature) | 1), signature);
            add_signature(findings_of(pool, class, 0), signature);
            add_signature(findings_of(pool, 0, 0), signature);
        }
        node_kind *const kind = node_of(pool, &info);
        if (info.recorded_on.clock_mhz > 0 && kind->clocks.count == 0) {
            kind->node = info.recorded_on;
            kind->node.design = kind->node.design ? dperf_copy_string(kind->node.design) : NULL;
        }
        if (info.recorded_on.clock_mhz > 0) {
            DPERF_PUSH(kind->clocks, info.recorded_on.clock_mhz);
            DPERF_PUSH(kind->latencies, info.recorded_on.memory_latency_ns);
            DPERF_PUSH(kind->bandwidths, info.memory_bandwidth);
        }
    }
    dperf_arena_free(&arena);
}

/* Two digits are all that is known, and they pack better. */
static double rounded(double value)
{
    const double unit = value >= 100 ? pow(10, floor(log10(value)) - 1) / 2 : 1;
    return round(value / unit) * unit;
}

static void settle_work(const findings *own, const findings *whole, dperf_signature *signature)
{
    static const double usual_samples = 200;
    findings sums = *own;
    const double prior = whole->sampled_ns > 0 ? prior_samples / usual_samples : 0;
    const double borrowed = own->sampled_ns < 5 * prior * whole->sampled_ns ? prior : 0;
    sums.sampled_ns += borrowed * whole->sampled_ns;
    for (dperf_work_kind kind = 0; sums.sampled_ns > 0 && kind < DPERF_WORK_KINDS; kind++) {
        sums.work[kind] += borrowed * whole->work[kind];
        signature->work[kind] = (uint32_t)rounded(sums.work[kind] / sums.sampled_ns);
    }
    const findings *const of_vectors = vector_work(own->work) > 0 ? own : whole;
    const findings *const of_streams = own->streamed_ns > 0 ? own : whole;
    signature->vector_bits = (uint32_t)lround(of_vectors->vector_bits / fmax(1e-9, vector_work(of_vectors->work)));
    signature->written = (uint32_t)rounded(of_streams->written / fmax(1e-9, of_streams->streamed_ns));
    signature->overwritten = (uint32_t)rounded(of_streams->overwritten / fmax(1e-9, of_streams->streamed_ns));
}

typedef struct {
    double bytes;
    double rate;
    double trust;
} estimate;

/* A larger cache cannot miss more, so neighbours that say otherwise are averaged. */
static void make_falling(estimate *curve, size_t count)
{
    for (size_t last = 1; last < count; last++) {
        double sum = curve[last].rate * curve[last].trust;
        double trust = curve[last].trust;
        size_t first = last;
        while (first > 0 && curve[first - 1].rate < sum / trust) {
            first--;
            sum += curve[first].rate * curve[first].trust;
            trust += curve[first].trust;
        }
        for (size_t i = first; i <= last; i++) {
            curve[i].rate = sum / trust;
        }
    }
}

static double count_windows(const findings *found)
{
    double windows = 0;
    for (size_t i = 0; i < MOST_LEVELS; i++) {
        windows += found->levels[i].windows;
    }
    return windows;
}

/* A longer window has seen more of the program, and is trusted more. Returns how many levels have any. */
static size_t estimate_curve(const findings *found, estimate *curve, double *unevenness)
{
    size_t count = 0;
    double spread = 0;
    double freedom = 0;
    for (size_t i = 0; i < MOST_LEVELS; i++) {
        const level *const sums = &found->levels[i];
        if (sums->windows >= prior_windows && sums->weight > 0) {
            const double rate = sums->rate / sums->weight;
            const double bytes = fmax(sums->bytes / sums->weight, count > 0 ? curve[count - 1].bytes : 0);
            curve[count++] = (estimate){bytes, rate, sums->windows * pow(1.5, (double)i)};
        }
    }
    make_falling(curve, count);
    /* Only windows that end well before the data does tell how the rate varies over time. */
    for (size_t i = 1; count > 0 && i < MOST_LEVELS; i++) {
        const level *const sums = &found->levels[i];
        if (sums->windows > 1 && sums->rate > 0 && sums->bytes / sums->weight < curve[count - 1].bytes / 4) {
            spread += sums->windows * fmax(0, sums->squares * sums->weight / (sums->rate * sums->rate) - 1);
            freedom += sums->windows - 1;
        }
    }
    *unevenness = sqrt((spread + 2 * usual_unevenness * usual_unevenness) / (freedom + 2));
    return count;
}

/* The window in which the data runs out has the earlier rate up to there, and then none. Past the longest window, its
 * rate is taken to hold up to all the data. */
static void settle_traffic(const findings *found, double data_bytes, dperf_signature *signature)
{
    estimate curve[MOST_POINTS];
    double unevenness = 0;
    size_t count = estimate_curve(found, curve, &unevenness);
    for (size_t i = 1; i + 1 < count; i++) {
        const bool ends_here =
            curve[i + 1].rate < cliff * curve[i].rate && curve[i + 1].bytes < curve[i].bytes * (1 + cliff);
        if (ends_here && curve[i].bytes > curve[i - 1].bytes * (1 + cliff)) {
            curve[i].rate = curve[i - 1].rate;
            break;
        }
    }
    if (count > 0 && curve[count - 1].bytes < data_bytes &&
        (count == 1 || curve[count - 1].rate > cliff * curve[count - 2].rate)) {
        curve[count - 1].bytes = data_bytes;
    }
    signature->unevenness = (uint32_t)rounded(DPERF_SHARE_UNIT * unevenness);
    for (size_t i = 0; i < count; i++) {
        const dperf_traffic_point point = {.cache_bytes = (uint64_t)rounded(curve[i].bytes),
                                           .bytes_per_ms = (uint32_t)rounded(curve[i].rate)};
        dperf_traffic_point *const last =
            signature->traffic.count ? &signature->traffic.items[signature->traffic.count - 1] : NULL;
        if (last && last->bytes_per_ms == point.bytes_per_ms) {
            last->cache_bytes = point.cache_bytes;
        } else if (!last || (point.cache_bytes > last->cache_bytes && curve[i].rate > curve[0].rate / 1000)) {
            DPERF_PUSH(signature->traffic, point);
        }
    }
}

static dperf_signature settled(dperf_pool *pool, const dperf_rank_info *info, const dperf_signature *raw, uint64_t key)
{
    enum {
        LEAST_WINDOWS = 2
    };
    const uint64_t class = class_of(pool, info);
    findings whole = *findings_of(pool, class, 0);
    if (whole.sampled_ns == 0 && count_windows(&whole) == 0) {
        whole = *findings_of(pool, 0, 0);
    }
    const findings *const own = findings_of(pool, class, key);
    dperf_signature signature = {.from_site = raw->from_site,
                                 .to_site = raw->to_site,
                                 .parallel = raw->parallel,
                                 .busy = raw->parallel ? (uint32_t)rounded(raw->busy) : 0,
                                 .meetings_per_second = (uint32_t)rounded(raw->meetings_per_second),
                                 .file_bytes_per_second = raw->file_bytes_per_second};
    const double faults = own->faults / fmax(1, own->ns);
    signature.faults_per_second = faults >= notable_faults ? (uint32_t)rounded(faults) : 0;
    settle_work(own, &whole, &signature);
    settle_traffic(count_windows(own) >= LEAST_WINDOWS ? own : &whole, (double)info->data_bytes, &signature);
    return signature;
}

static int by_falling_time(const void *one, const void *other)
{
    const double one_ns = ((const dperf_signature *)one)->ns;
    const double other_ns = ((const dperf_signature *)other)->ns;
    return (one_ns < other_ns) - (one_ns > other_ns);
}

static int by_sites(const void *one, const void *other)
{
    const dperf_signature *const first = one;
    const dperf_signature *const second = other;
    const int64_t from = (int64_t)first->from_site - second->from_site;
    const int64_t order = from ? from : (int64_t)first->to_site - second->to_site;
    return (order > 0) - (order < 0);
}

/* Sums of the rank's own rates, over the stretches without a signature of their own. */
typedef struct {
    double ns;
    double parallel;
    double busy;
    double meetings;
    double file_bytes;
} rest;

/* A stretch that is brief here may be most of a longer run, if it is a step beside a long start-up. */
static dperf_signatures settle_rank(dperf_pool *pool, dperf_rank_info *info)
{
    qsort(info->signatures.items, info->signatures.count, sizeof(dperf_signature), by_falling_time);
    double all_ns = 0;
    DPERF_EACH (raw, info->signatures) {
        all_ns += raw == info->signatures.items && info->signatures.count > 1 ? info->signatures.items[1].ns : raw->ns;
    }
    dperf_signatures kept = {0};
    rest others = {.ns = 1};
    DPERF_EACH (raw, info->signatures) {
        if (kept.count + 1 < DPERF_MAX_SIGNATURES && raw->ns >= least_share * all_ns &&
            raw->ns >= info->signatures.items[0].ns / 1000 && (raw->from_site || raw->to_site)) {
            DPERF_PUSH(kept, settled(pool, info, raw, dperf_stretch_key(info, raw) | 1));
        } else {
            others = (rest){others.ns + raw->ns, others.parallel + raw->ns * raw->parallel,
                            others.busy + raw->ns * raw->parallel * raw->busy,
                            others.meetings + raw->ns * raw->meetings_per_second,
                            others.file_bytes + raw->ns * (double)raw->file_bytes_per_second};
        }
    }
    const dperf_signature raw = {.parallel = (uint32_t)lround(others.parallel / others.ns),
                                 .busy = (uint32_t)lround(others.busy / fmax(1, others.parallel)),
                                 .meetings_per_second = (uint32_t)(others.meetings / others.ns),
                                 .file_bytes_per_second = (uint64_t)(others.file_bytes / others.ns)};
    DPERF_PUSH(kept, settled(pool, info, &raw, 0));
    qsort(kept.items, kept.count, sizeof *kept.items, by_sites);
    return kept;
}

static void settle_node(dperf_pool *pool, dperf_rank_info *info)
{
    node_kind *const kind = node_of(pool, info);
    if (kind->clocks.count > 0) {
        const uint32_t usable_cores = info->recorded_on.usable_cores;
        info->recorded_on = kind->node;
        info->recorded_on.usable_cores = usable_cores;
        info->recorded_on.clock_mhz = (uint32_t)dperf_median(kind->clocks.items, kind->clocks.count);
        info->recorded_on.memory_latency_ns = (uint32_t)dperf_median(kind->latencies.items, kind->latencies.count);
        info->memory_bandwidth = dperf_median(kind->bandwidths.items, kind->bandwidths.count);
        kind->clocks.count = kind->latencies.count = kind->bandwidths.count = 1;
        kind->clocks.items[0] = info->recorded_on.clock_mhz;
        kind->latencies.items[0] = info->recorded_on.memory_latency_ns;
        kind->bandwidths.items[0] = info->memory_bandwidth;
    }
    info->data_bytes = (uint64_t)rounded((double)info->data_bytes);
    info->turn_ns = (uint32_t)rounded(info->turn_ns);
}

void dperf_pool_apply(dperf_pool *pool, dperf_bytes *encoded)
{
    dperf_arena arena = {.allowance = ALLOWANCE_BYTES};
    dperf_rank_info info = {0};
    if (decode_unpooled(encoded, &info, &arena)) {
        info.signatures = settle_rank(pool, &info);
        settle_node(pool, &info);
        dperf_bytes pooled = {0};
        dperf_rank_info_encode(&info, &pooled);
        free(encoded->items);
        *encoded = pooled;
        DPERF_EACH (signature, info.signatures) {
            free(signature->traffic.items);
        }
        free(info.signatures.items);
    }
    dperf_arena_free(&arena);
}

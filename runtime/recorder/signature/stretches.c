#include "runtime/recorder/signature/stretches.h"

#include "common/base/hash.h"
#include "runtime/recorder/inside.h"

#include <math.h>

enum {
    MOST_STRETCHES = 1024 /* any more count as one without sites */
};

static DPERF_RANK_LOCAL struct {
    DPERF_ARRAY(dperf_stretch_sums) list;
    dperf_map numbers;
    uint32_t last;
    uint32_t site;
} stretches;

static uint32_t find_number(uint32_t from_site, uint32_t to_site)
{
    const uint32_t fresh = (uint32_t)stretches.list.count;
    const uint64_t key = (uint64_t)from_site << 32 | to_site;
    if (fresh >= MOST_STRETCHES && key && !dperf_map_find(&stretches.numbers, key)) {
        return find_number(0, 0);
    }
    const uint32_t number = dperf_map_intern(&stretches.numbers, key, fresh);
    if (number == fresh) {
        DPERF_PUSH(stretches.list, {.from_site = from_site, .to_site = to_site});
    }
    return number;
}

dperf_stretch_sums *dperf_stretch_ending_at(uint32_t site)
{
    const dperf_stretch_sums *const list = stretches.list.items;
    uint32_t number = list ? list[stretches.last].next : 0;
    if (!list || list[number].to_site != site || list[number].from_site != stretches.site) {
        number = find_number(stretches.site, site);
        stretches.list.items[stretches.last].next = number;
    }
    stretches.last = number;
    stretches.site = site;
    return &stretches.list.items[number];
}

uint32_t dperf_stretch_number(const dperf_stretch_sums *stretch)
{
    return (uint32_t)(stretch - stretches.list.items);
}

dperf_stretch_sums *dperf_stretch_numbered(uint32_t number)
{
    return &stretches.list.items[number];
}

void dperf_add_window(dperf_level_sums *levels, const dperf_window *window, double share)
{
    dperf_level_sums *const sums = &levels[window->level];
    const double weight = share * window->weight;
    sums->weight += weight;
    sums->windows += share * window->windows;
    sums->bytes += weight * window->bytes;
    sums->rate += weight * window->rate;
    sums->squares += weight * window->rate * window->rate;
}

static double vector_share(const dperf_code_mix *mix)
{
    return mix->work[DPERF_WORK_VECTOR] + mix->work[DPERF_WORK_VECTOR_DIVIDE];
}

void dperf_add_sample(dperf_stretch_sums *stretch, uintptr_t address, double ns)
{
    const dperf_code_mix *const mix = dperf_code_mix_at(address);
    if (!mix) {
        return;
    }
    stretch->sampled_ns += ns;
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_KINDS; kind++) {
        stretch->mix.work[kind] += ns * mix->work[kind];
    }
    stretch->mix.vector_bits += ns * vector_share(mix) * mix->vector_bits;
    stretch->mix.streaming += ns * mix->streaming;
    stretch->mix.written += ns * mix->streaming * mix->written;
    stretch->mix.overwritten += ns * mix->streaming * mix->overwritten;
}

static uint32_t as_share(double part, double whole)
{
    return whole > 0 ? (uint32_t)lround(DPERF_SHARE_UNIT * fmin(1, part / whole)) : 0;
}

static void describe_traffic(const dperf_stretch_sums *stretch, dperf_signature *signature)
{
    static const double ns_per_ms = 1e6;
    for (uint32_t level = 0; stretch->levels && level < DPERF_WINDOW_LEVELS; level++) {
        const dperf_level_sums *const sums = &stretch->levels[level];
        const double weight = fmax(sums->weight, 1e-9);
        DPERF_PUSH(signature->traffic, {.cache_bytes = (uint64_t)(sums->bytes / weight),
                                        .bytes_per_ms = (uint32_t)fmin(UINT32_MAX, sums->rate / weight * ns_per_ms),
                                        .weight = sums->weight,
                                        .windows = sums->windows,
                                        .squares = sums->squares / weight * ns_per_ms * ns_per_ms});
    }
}

void dperf_stretches_describe(uint32_t team, dperf_signatures *signatures)
{
    DPERF_EACH (stretch, stretches.list) {
        const dperf_code_mix *const mix = &stretch->mix;
        const double thread_ns = stretch->ns + fmax(0, stretch->team_ns - stretch->parallel_ns);
        const double seconds = fmax(1, stretch->ns) * 1e-9;
        dperf_signature signature = {
            .from_site = stretch->from_site,
            .to_site = stretch->to_site,
            .vector_bits = vector_share(mix) > 0 ? (uint32_t)lround(mix->vector_bits / vector_share(mix)) : 0,
            .written = mix->streaming > 0 ? (uint32_t)fmax(1, as_share(mix->written, mix->streaming)) : 0,
            .overwritten = as_share(mix->overwritten, mix->streaming),
            .parallel = as_share(stretch->parallel_ns, stretch->work_ns),
            .busy = as_share(stretch->team_ns, stretch->parallel_ns * team),
            .meetings_per_second = (uint32_t)fmin(UINT32_MAX, stretch->meetings / seconds),
            .faults_per_second = (uint32_t)fmin(UINT32_MAX, stretch->faults * 1e9 / fmax(1, thread_ns)),
            .file_bytes_per_second = (uint64_t)fmin(0x1p62, stretch->file_bytes / seconds),
            .ns = fmax(1, stretch->ns),
            .sampled_ns = stretch->sampled_ns};
        for (dperf_work_kind kind = 0; kind < DPERF_WORK_KINDS; kind++) {
            signature.work[kind] = as_share(mix->work[kind], stretch->sampled_ns);
        }
        describe_traffic(stretch, &signature);
        DPERF_PUSH(*signatures, signature);
    }
}

#include "common/trace/store/clustering/summary.h"

#include "common/base/hash.h"

#include <string.h>

static void set_peak_floor(dperf_summary *summary)
{
    const bool full = summary->peaks.count == dperf_most_peaks(summary);
    summary->peak_floor = summary->baseline + (full ? summary->peaks.items[0].excess : 0);
}

/* Joins the stretches in pairs, and keeps the block of either at random, so that no period in the run is favoured. */
static void double_stretches(dperf_summary *summary)
{
    summary->doublings++;
    summary->stretches.count /= 2;
    summary->samples.count /= 2;
    dperf_series_stretch *const stretches = summary->stretches.items;
    for (size_t i = 0; i < summary->stretches.count; i++) {
        const size_t kept = 2 * i + dperf_hash_mix(summary->doublings, i) % 2;
        stretches[i] =
            (dperf_series_stretch){stretches[2 * i].sum + stretches[2 * i + 1].sum, stretches[kept].block_start};
        memmove(summary->samples.items + i * DPERF_BLOCK_SIZE, summary->samples.items + kept * DPERF_BLOCK_SIZE,
                DPERF_BLOCK_SIZE * sizeof(float));
    }
}

static void start_stretch(dperf_summary *summary)
{
    if (summary->stretches.count == summary->most_stretches) {
        double_stretches(summary);
    }
    const uint64_t block = dperf_hash_mix(0, summary->count) % (UINT64_C(1) << summary->doublings);
    DPERF_PUSH(summary->stretches, {.block_start = summary->count + block * DPERF_BLOCK_SIZE});
    summary->samples.count += DPERF_BLOCK_SIZE;
    DPERF_RESERVE(summary->samples, summary->samples.count);
}

void dperf_summary_start_block(dperf_summary *summary)
{
    if (summary->count) {
        /* The lesser of two blocks, so that one long step does not hide those after it. */
        const uint64_t sum = summary->total - summary->total_at_block;
        const bool lesser = sum < summary->last_block_sum || summary->count == DPERF_BLOCK_SIZE;
        summary->baseline = (float)(lesser ? sum : summary->last_block_sum) / (float)DPERF_BLOCK_SIZE;
        set_peak_floor(summary);
        summary->stretches.items[summary->stretches.count - 1].sum += sum;
        summary->last_block_sum = sum;
        summary->total_at_block = summary->total;
    }
    if (summary->count == summary->stretches.count * dperf_stretch_length(summary)) {
        start_stretch(summary);
    }
    const bool kept = summary->count == summary->stretches.items[summary->stretches.count - 1].block_start;
    summary->sample_at = kept ? summary->samples.items + summary->samples.count - DPERF_BLOCK_SIZE : NULL;
    summary->left_in_block = DPERF_BLOCK_SIZE;
}

/* Puts a peak in the heap at or below `at`. */
static void sink(dperf_summary *summary, size_t at, dperf_peak peak)
{
    dperf_peak *const heap = summary->peaks.items;
    for (size_t child; (child = 2 * at + 1) < summary->peaks.count; at = child) {
        child += child + 1 < summary->peaks.count && heap[child + 1].excess < heap[child].excess;
        if (heap[child].excess >= peak.excess) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = peak;
}

void dperf_summary_add_peak(dperf_summary *summary, float value)
{
    const dperf_peak peak = {summary->count, value, value - summary->baseline};
    if (summary->peaks.count == dperf_most_peaks(summary)) {
        sink(summary, 0, peak);
    } else {
        /* Order is needed only once the heap is full. */
        DPERF_PUSH(summary->peaks, peak);
        for (size_t at = summary->peaks.count == dperf_most_peaks(summary) ? summary->peaks.count / 2 : 0; at--;) {
            sink(summary, at, summary->peaks.items[at]);
        }
    }
    set_peak_floor(summary);
}

void dperf_summary_free(dperf_summary *summary)
{
    free(summary->stretches.items);
    free(summary->samples.items);
    free(summary->peaks.items);
}

/* What a rank remembers of a series while it runs, in bounded memory: exact sums over equal stretches, one block of
 * consecutive values from each stretch, and the values that stood out most.
 *
 * Which blocks are kept depends only on the count. Ranks that pass a place equally often therefore keep the same
 * steps, and with them whether they were slow together or in turn. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_SUMMARY_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_SUMMARY_H

#include "common/base/memory.h"

#include <stdint.h>

/* Blocks start at multiples of their size, which many short periods divide. */
enum {
    DPERF_BLOCK_SIZE = 60
};

typedef struct {
    uint64_t sum;
    uint64_t block_start;
} dperf_series_stretch;

typedef struct {
    uint64_t index;
    float value;
    float excess; /* over the blocks just before it */
} dperf_peak;

/* All zero but `most_stretches`, which is even, is empty. */
typedef struct {
    uint64_t count;
    uint64_t total;
    uint32_t left_in_block;
    float *sample_at; /* NULL while the current block is not kept */
    float baseline;
    float peak_floor; /* a value must pass this to be a peak */

    uint32_t most_stretches;
    uint32_t doublings; /* a stretch is 2^doublings blocks */
    uint64_t total_at_block;
    uint64_t last_block_sum;
    DPERF_ARRAY(dperf_series_stretch) stretches; /* the last lacks the sum of the current block */
    DPERF_ARRAY(float) samples;                  /* DPERF_BLOCK_SIZE for each stretch */
    DPERF_ARRAY(dperf_peak) peaks;               /* a heap with the least excess first */
} dperf_summary;

void dperf_summary_start_block(dperf_summary *summary);
void dperf_summary_add_peak(dperf_summary *summary, float value);
void dperf_summary_free(dperf_summary *summary);

static inline void dperf_summary_add(dperf_summary *summary, uint64_t value)
{
    if (!summary->left_in_block) {
        dperf_summary_start_block(summary);
    }
    const float rounded = (float)value;
    if (summary->sample_at) {
        *summary->sample_at++ = rounded;
    }
    if (rounded > summary->peak_floor) {
        dperf_summary_add_peak(summary, rounded);
    }
    summary->left_in_block--;
    summary->count++;
    summary->total += value;
}

static inline uint64_t dperf_stretch_length(const dperf_summary *summary)
{
    return (uint64_t)DPERF_BLOCK_SIZE << summary->doublings;
}

static inline size_t dperf_most_peaks(const dperf_summary *summary)
{
    return (size_t)summary->most_stretches * 8;
}

#endif

/* An open trace, as the reader and the cursor see it. */
#ifndef DPERF_COMMON_TRACE_STORE_DECODED_H
#define DPERF_COMMON_TRACE_STORE_DECODED_H

#include "common/trace/store/grammar.h"
#include "common/trace/store/layout.h"
#include "common/trace/store/reader.h"
#include "common/trace/store/series.h"

/* Of the memory that an open trace takes beside its content. */
#define DPERF_MAX_DECODED_BYTES (UINT64_C(8) << 30)

/* A terminal of the grammar of places. */
typedef struct {
    uint32_t place;
    uint32_t skip_count;
    const dperf_skip *skips;
    double skipped_ns;
    uint32_t signature; /* as in dperf_timing */
} dperf_visit;

typedef struct {
    dperf_rank_info info;
    dperf_grammar event_grammar;
    const dperf_event *events;
    dperf_grammar place_grammar;
    const dperf_visit *visits;
    uint32_t place_count;
    uint32_t counter_count;
    bool has_off_core;
    const dperf_series *series; /* by place, then channel */
    uint64_t compute_error_ns;
} dperf_decoded_rank;

struct dperf_trace {
    uint64_t file_size;
    bool is_imported;
    dperf_bytes content;
    dperf_arena arena;
    dperf_run_info run;
    dperf_decoded_rank *ranks;
};

static inline uint32_t dperf_channel_count(const dperf_decoded_rank *rank)
{
    return DPERF_FIRST_COUNTER + rank->counter_count + rank->has_off_core;
}

static inline const dperf_series *dperf_place_series(const dperf_decoded_rank *rank, uint32_t place)
{
    return &rank->series[(size_t)place * dperf_channel_count(rank)];
}

/* Takes over the unpacked content of a trace, and checks all of it in at most `allowance` bytes of memory.
 * Messages go after the file's name. */
dperf_trace *dperf_trace_decode(dperf_bytes content, uint64_t allowance, dperf_error *error);

#endif

/* Chooses which iterations of one call of a loop to run, and estimates the rest.
 *
 * It starts in order, in growing pieces, and goes on so while the call looks short or is touching memory for the first
 * time. Otherwise it times chunks spread over the rest, each after a warm-up, until the total is known within epsilon
 * or the budget is spent. The cost of each gap is interpolated, so a trend over the index needs no more samples. */
#ifndef DPERF_RUNTIME_SAMPLER_SAMPLER_CHUNKS_H
#define DPERF_RUNTIME_SAMPLER_SAMPLER_CHUNKS_H

#include <stdbool.h>
#include <stdint.h>

/* A call shorter than this is run whole, which keeps the true state of the caches. */
#define DPERF_WHOLE_CALL_NS 20e6
/* What sampling a longer call costs at least. */
#define DPERF_LEAST_SAMPLING_NS 10e6

/* About what the first touch of a page costs in a virtual machine. It only sorts calls, and enters no estimate. */
#define DPERF_PAGE_FAULT_NS 2.5e3

enum {
    DPERF_MOST_SPANS = 256
};

typedef struct {
    uint64_t trips;
    double epsilon;
    double share; /* of the call's time that sampling should take */
    uint64_t seed;
    bool may_descend; /* the loops inside can be sampled instead */
    bool is_irregular;
    bool is_threaded;
} dperf_chunk_settings;

/* What the last piece took. */
typedef struct {
    double ns;       /* in a full run */
    double real_ns;  /* less, where loops inside were shortened */
    double inner_ns; /* the part of `ns` that loops inside accounted for */
    uint64_t pages;  /* touched for the first time */
    bool was_disturbed;
} dperf_piece_cost;

/* Iterations that were run. */
typedef struct {
    uint64_t from;
    uint64_t to;
    double position; /* of the part that was timed */
    double rate;     /* ns for an iteration there, or 0 if it is no sample */
} dperf_chunk_span;

typedef struct {
    dperf_chunk_settings settings;
    /* The piece to run next. */
    uint64_t from;
    uint64_t to;
    bool descends;

    enum {
        DPERF_IN_ORDER,
        DPERF_WARMING,
        DPERF_TIMING,
        DPERF_SETTLING, /* between two timings of one chunk */
        DPERF_LAST_ITERATION,
        DPERF_FILLING
    } phase;
    dperf_piece_cost total;
    dperf_piece_cost recent; /* since the last look at page faults, or the start of the chunk */
    double first_touch_ns;   /* spent in pieces that did little else */
    double spread_ns;
    double first_rate;
    double chunk_ns;
    double early_rate;       /* of this chunk before it settled, or 0 */
    double settling_change;  /* the sum of the rates' logarithmic changes, over the chunks that settled */
    double settling_scatter; /* the same without their signs */
    uint32_t settled;
    uint64_t timed_iterations;
    uint64_t timed_pages;
    uint64_t gap_end;
    uint32_t samples;
    uint32_t current; /* span */
    uint32_t span_count;
    dperf_chunk_span spans[DPERF_MOST_SPANS];
} dperf_chunks;

typedef struct {
    uint64_t iterations;
    double ns;
    double variance; /* of ns */
    double pages;    /* that they would have touched first */
} dperf_left_out;

void dperf_chunks_start(dperf_chunks *chunks, dperf_chunk_settings settings);
/* Takes the cost of the piece that was run. Returns whether there is another. */
bool dperf_chunks_next(dperf_chunks *chunks, dperf_piece_cost cost);
dperf_left_out dperf_chunks_left_out(const dperf_chunks *chunks);

/* Whether touching new pages is much of what a stretch of work did. Such work cannot stand for any other. */
static inline bool dperf_is_first_touch(uint64_t pages, double ns)
{
    return (double)pages * DPERF_PAGE_FAULT_NS > ns / 10;
}

#endif

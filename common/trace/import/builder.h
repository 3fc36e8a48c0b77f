/* What the readers of other formats share: they add compute and calls to ranks, and get a trace. */
#ifndef DPERF_COMMON_TRACE_IMPORT_BUILDER_H
#define DPERF_COMMON_TRACE_IMPORT_BUILDER_H

#include "common/base/heap.h"
#include "common/trace/events/roles.h"
#include "common/trace/import/import.h"
#include "common/trace/store/reader.h"
#include "common/trace/store/writer.h"

/* Limits on what a file says, which leave room to add up: 9 years in nanoseconds, and 4 TiB. */
#define DPERF_MAX_IMPORTED (UINT64_C(1) << 58)
#define DPERF_MAX_BLOCK_BYTES (UINT64_C(1) << 42)

enum {
    DPERF_SMALL_SOURCE_BYTES = 64 << 20
};

/* A file to read, which can be opened more than once. */
typedef struct {
    const char *path;
    const char *name; /* as the user gave it; differs from the path for a pipe */
    bool is_small;    /* every time can be kept as it is */
    dperf_read_options options;
} dperf_source;

typedef struct {
    dperf_writer *writer;
    dperf_rank_info info;
    uint64_t compute_ns; /* since the last call */
    dperf_heap free_ids;
    uint32_t ids;
} dperf_rank_builder;

typedef struct {
    dperf_run_info run;
    bool exact_times;
    dperf_merger *merger;
    dperf_error *error;
    bool failed; /* `error` says why */
} dperf_builder;

/* For a complete MPI run. Set run.ranks before the first rank starts. */
dperf_builder dperf_builder_new(bool exact_times, dperf_error *error);
/* Releases the builder. Gives NULL if `failed` is set. */
dperf_trace *dperf_builder_finish(dperf_builder *builder, const char *name);

/* Adds the first step, MPI_Init, with the compute that lay outside MPI_Init and MPI_Finalize. */
void dperf_builder_start_rank(const dperf_builder *builder, dperf_rank_builder *rank, uint32_t number,
                              uint64_t outside_ns);
/* Adds MPI_Finalize, and stores the rank. */
void dperf_builder_end_rank(dperf_builder *builder, dperf_rank_builder *rank);
/* Stores a rank that has all its steps, unless `failed` is set, and releases it. */
void dperf_builder_store_rank(dperf_builder *builder, dperf_rank_builder *rank);

/* Adds a step with the compute since the last. */
void dperf_builder_add(dperf_rank_builder *rank, const dperf_event *event, uint64_t call_ns);

/* Ids of requests. The lowest free one comes first, so that a loop's events repeat. */
uint32_t dperf_builder_take_id(dperf_rank_builder *rank);
void dperf_builder_release_id(dperf_rank_builder *rank, uint32_t id);

static inline dperf_request_ref dperf_blank_request(uint32_t id)
{
    return (dperf_request_ref){.id = id, .matched.rank = DPERF_NO_RANK};
}

/* Adds "TEXT: COUNT" for each count that is not 0. */
void dperf_report_counts(dperf_strings *list, const uint64_t *counts, const char *const *texts, size_t kinds);

#endif

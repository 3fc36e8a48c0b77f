/* Making a trace: a writer takes the steps of one rank, and a merger joins the ranks into one file.
 *
 * In a recorded run each rank saves its writer as a part in a shared folder, and `dperf record` merges the folder.
 * Importers and tests hand writers straight to the merger. Nothing here is thread-safe, and nothing keeps a pointer
 * to what it is given. */
#ifndef DPERF_COMMON_TRACE_STORE_WRITER_H
#define DPERF_COMMON_TRACE_STORE_WRITER_H

#include "common/base/bytes.h"
#include "common/trace/events/event.h"
#include "common/trace/store/metadata.h"
#include "common/trace/store/series.h"

enum {
    DPERF_MAX_RANKS = 1 << 20,
    DPERF_MAX_COUNTERS = 16
};

typedef struct {
    uint32_t rank;
    uint32_t ranks;
    uint32_t counter_count; /* in each step's timing; at most DPERF_MAX_COUNTERS */
    bool exact_times;       /* keep every time and counter, however long the run */
} dperf_writer_options;

typedef struct dperf_writer dperf_writer;

dperf_writer *dperf_writer_new(const dperf_writer_options *options);
void dperf_writer_free(dperf_writer *writer);

void dperf_writer_append(dperf_writer *writer, const dperf_step *step);

/* Steps that come round again and again. */
typedef struct {
    const dperf_step *steps; /* with their mean times, and without skipped work or counters */
    uint32_t step_count;
    /* For each step, NULL or `period` factors of its compute, which are used in turn. Only their ratios matter. */
    const float *const *noise;
    uint32_t period;
    const dperf_series_level *levels; /* factors of all compute; the last ends with the last round */
    uint32_t level_count;
} dperf_rounds;

/* Takes no longer, and no more room, for more rounds. Only for a writer with exact times and no counters. */
void dperf_writer_repeat(dperf_writer *writer, const dperf_rounds *rounds);

/* Writes all steps so far as the rank's part in `folder`, atomically replacing its earlier part. Appending may go on,
 * so this also serves as a checkpoint. Unless info->complete is set, the trace will be marked incomplete.
 * It allocates: a handler of a fatal signal must not call it during an append, and should set an alarm first. */
bool dperf_writer_save(dperf_writer *writer, const dperf_rank_info *info, const char *folder, dperf_error *error);

typedef struct dperf_merger dperf_merger;

dperf_merger *dperf_merger_new(void);
void dperf_merger_free(dperf_merger *merger);

/* Adds a rank, in any order. The writer may be freed afterwards. */
bool dperf_merger_add(dperf_merger *merger, dperf_writer *writer, const dperf_rank_info *info, dperf_error *error);
/* Adds the parts in `folder` and returns how many were sound. A damaged part counts as a missing one. */
uint32_t dperf_merger_add_folder(dperf_merger *merger, const char *folder);

/* Writes the trace atomically; an existing file is refused unless `replace` is set. It sets run->ranks to what the
 * ranks said, if any was added. When a rank is missing or incomplete it clears run->complete and, unless the caller
 * gave one, sets run->failure. Missing ranks have no steps. */
bool dperf_merger_write(dperf_merger *merger, dperf_run_info *run, const char *path, bool replace, dperf_error *error);
/* The same for a trace that stays in memory: gives what dperf_trace_decode takes. At least one rank was added. */
void dperf_merger_content(dperf_merger *merger, dperf_run_info *run, dperf_bytes *content);

#endif

/* Reading a trace: its metadata, totals by distinct event, and a cursor over each rank's steps.
 * Opening checks the whole file, so nothing else can fail. The same file always gives the same steps. */
#ifndef DPERF_COMMON_TRACE_STORE_READER_H
#define DPERF_COMMON_TRACE_STORE_READER_H

#include "common/base/bytes.h"
#include "common/trace/events/event.h"
#include "common/trace/store/metadata.h"

#include <stdio.h>

typedef struct dperf_trace dperf_trace;

/* Opens a .dperf file; import/import.h opens other formats too. Incomplete traces open too: see
 * dperf_trace_run(trace)->complete. */
dperf_trace *dperf_trace_open(const char *path, dperf_error *error);
/* The same for a stream, which stands after `file`, its first bytes. The rest is added to them. */
dperf_trace *dperf_trace_read(const char *path, dperf_bytes *file, FILE *stream, dperf_error *error);
void dperf_trace_close(dperf_trace *trace);

/* Whether it was read from another format. */
bool dperf_trace_is_imported(const dperf_trace *trace);
/* Gives the bytes of a .dperf file that holds the trace. `thorough` takes longer, for a smaller one. */
bool dperf_trace_pack(const dperf_trace *trace, bool thorough, dperf_bytes *file, dperf_error *error);

/* What these return lives as long as the trace. `rank` must be below the run's `ranks`. */
const dperf_run_info *dperf_trace_run(const dperf_trace *trace);
const dperf_rank_info *dperf_trace_rank(const dperf_trace *trace, uint32_t rank);
uint64_t dperf_trace_step_count(const dperf_trace *trace, uint32_t rank);

typedef struct {
    uint64_t file_bytes;
    double plain_bytes;      /* that the steps would take as fixed records */
    bool clustered;          /* some times are not the measured ones; their totals always are */
    double compute_error_ns; /* the sum over all steps of how far compute_ns is from what was measured */
} dperf_storage;

dperf_storage dperf_trace_storage(const dperf_trace *trace);

/* The standard error that clustering leaves in the time of a run that waits for this rank; 0 with exact times. */
double dperf_trace_clustering_error_ns(const dperf_trace *trace, uint32_t rank);

/* Nanoseconds that the work left out of a step would have taken on the recording machine. */
double dperf_skipped_ns(const dperf_rank_info *rank, const dperf_timing *timing);

/* Sums over some steps. */
typedef struct {
    uint64_t steps;
    uint64_t compute_ns; /* really run */
    uint64_t call_ns;
    double skipped_ns;    /* as dperf_skipped_ns prices it */
    uint64_t off_core_ns; /* a part of compute_ns */
} dperf_totals;

dperf_totals dperf_trace_totals(const dperf_trace *trace, uint32_t rank);
/* The same for each value of dperf_timing's `signature`. */
void dperf_trace_stretch_totals(const dperf_trace *trace, uint32_t rank, dperf_totals totals[DPERF_MAX_SIGNATURES + 1]);

/* Visits the distinct events of a rank in the order of their first steps, with the number of steps that have each,
 * without walking the steps. In a very irregular trace an event may come more than once. */
typedef void dperf_event_visitor(void *context, const dperf_event *event, uint64_t count);
void dperf_trace_each_event(const dperf_trace *trace, uint32_t rank, dperf_event_visitor *visit, void *context);

/* A place in one rank's steps. Cursors are small and independent; the trace must outlive them. */
typedef struct dperf_cursor dperf_cursor;

dperf_cursor *dperf_cursor_open(const dperf_trace *trace, uint32_t rank);
void dperf_cursor_close(dperf_cursor *cursor);

/* The next step, or NULL after the last. The step and its timing's lists hold until this cursor next moves; the
 * event's lists live as long as the trace. */
const dperf_step *dperf_cursor_next(dperf_cursor *cursor);

/* The index of the step that dperf_cursor_next would give. */
uint64_t dperf_cursor_position(const dperf_cursor *cursor);

/* A stretch in which the same events come round again and again: for start <= i < start + length * (rounds - 1), the
 * steps i and i + length have equal events. Times differ. Ranks may cut one loop at different points. */
typedef struct {
    uint64_t start;
    uint64_t length; /* steps in a round */
    uint64_t rounds; /* at least 2 */
} dperf_repeat;

/* Gives the stretches that hold the next step, outermost first, and returns how many it gave: at most `capacity`. */
uint32_t dperf_cursor_repeats(const dperf_cursor *cursor, dperf_repeat *repeats, uint32_t capacity);

/* Moves on by `steps`, or to the end, and returns the sums that dperf_cursor_next would have given over them. Where
 * times are clustered its cost does not grow with `steps`. */
dperf_totals dperf_cursor_skip(dperf_cursor *cursor, uint64_t steps);
/* The same, with sums for each value of dperf_timing's `signature`. */
void dperf_cursor_skip_stretches(dperf_cursor *cursor, uint64_t steps, dperf_totals totals[DPERF_MAX_SIGNATURES + 1]);

/* Moves to any step. Going back costs as much as a skip from the start. */
void dperf_cursor_seek(dperf_cursor *cursor, uint64_t position);

/* Moves `to` to where `from` is. Both are cursors of one rank. */
void dperf_cursor_copy(dperf_cursor *to, const dperf_cursor *from);

#endif

/* Writes the trace that `dperf record` would have made of a run that it recorded with --exact-times, so that the
 * effect of clustering can be measured apart from the differences between two runs.
 *
 *     recluster EXACT.dperf CLUSTERED.dperf */
#include "common/trace/store/reader.h"
#include "common/trace/store/writer.h"

#include <stdio.h>

static bool add_rank(dperf_merger *merger, const dperf_trace *trace, uint32_t rank, dperf_error *error)
{
    const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
    dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){
        .rank = rank, .ranks = dperf_trace_run(trace)->ranks, .counter_count = (uint32_t)info->counters.count});
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        dperf_writer_append(writer, step);
    }
    const bool added = dperf_merger_add(merger, writer, info, error);
    dperf_cursor_close(cursor);
    dperf_writer_free(writer);
    return added;
}

static bool recluster(const dperf_trace *trace, const char *path, dperf_error *error)
{
    dperf_run_info run = *dperf_trace_run(trace);
    dperf_merger *const merger = dperf_merger_new();
    bool sound = run.complete || dperf_fail(error, "the trace is incomplete");
    for (uint32_t rank = 0; sound && rank < run.ranks; rank++) {
        sound = add_rank(merger, trace, rank, error);
    }
    sound = sound && dperf_merger_write(merger, &run, path, true, error);
    dperf_merger_free(merger);
    return sound;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: recluster EXACT.dperf CLUSTERED.dperf\n", stderr);
        return 2;
    }
    dperf_error error;
    dperf_trace *const trace = dperf_trace_open(argv[1], &error);
    const bool written = trace && recluster(trace, argv[2], &error);
    if (!written) {
        fprintf(stderr, "recluster: %s\n", error.message);
    }
    dperf_trace_close(trace);
    return !written;
}

#include "common/trace/import/paraver.h"

#include <inttypes.h>

static const char *const count_texts[DPERF_PRV_COUNTS] = {
    [DPERF_PRV_OTHER_APPLICATION] = "calls and messages of other applications, which were dropped",
    [DPERF_PRV_CUT_RANK] = "ranks without MPI_Init or MPI_Finalize, as in a cut trace, which are replayed from their "
                           "first record or to their last",
    [DPERF_PRV_CUT_CALL] = "calls whose entry or exit is not in the trace",
    [DPERF_PRV_NO_MESSAGE] = "sends and receives without a message record, which move nothing (their partner is "
                             "MPI_PROC_NULL, or was cut away)",
    [DPERF_PRV_NO_CALL] = "ends of messages outside any MPI call, which were taken as MPI_Isend or MPI_Irecv",
    [DPERF_PRV_LONE_COLLECTIVE] = "collective calls that not all members have, which were dropped",
    [DPERF_PRV_NO_COMMUNICATOR] = "collective calls that name no communicator, which were taken to be over all ranks",
    [DPERF_PRV_NO_SIZES] = "collectives without sizes, which were taken to move nothing",
    [DPERF_PRV_NO_ROOT] = "collectives that mark no root, which was taken from their sizes",
    [DPERF_PRV_SPREAD] = "all-to-all collectives of which the trace has only each rank's total, which was spread over "
                         "its partners",
    [DPERF_PRV_OVERFLOW] = "negative sizes, which were taken to have overflowed 32 bits",
    [DPERF_PRV_THREADED] = "ranks with threads, whose compute is the time that their first thread spends outside MPI",
    [DPERF_PRV_NOT_TRACING] = "stretches with tracing off, which were taken as compute",
    [DPERF_PRV_GUESSED_WAIT] = "nonblocking sends and collectives whose wait the trace does not give, and which were "
                               "given to the first that can have completed them",
    [DPERF_PRV_IDLE_POLL] = "tests and probes that completed no receive, which were dropped with their time",
    [DPERF_PRV_LOCAL_CALL] = "calls that involve no other rank, which were left out",
    [DPERF_PRV_FLUSH] = "flushes of the tracer's buffer, which were dropped with their time",
    [DPERF_PRV_OVERTAKEN] = "messages that overtake others with their tag, which were given another",
};

static void free_reader(dperf_prv *prv)
{
    DPERF_EACH (task, prv->tasks) {
        free(task->comms.items);
    }
    DPERF_EACH (comm, prv->comms) {
        free(comm->members.items);
    }
    free(prv->tasks.items);
    free(prv->comms.items);
    free(prv->lanes.items);
    dperf_map_free(&prv->comm_of_id);
    dperf_map_free(&prv->self_in_comm);
    dperf_map_free(&prv->lane_index);
    dperf_strings_free(&prv->cpu_models);
    dperf_strings_free(&prv->node_names);
    dperf_sorter_free(prv->items);
    dperf_spill_free(&prv->shares);
}

static void add_reports(dperf_prv *prv, const dperf_strings *earlier)
{
    dperf_run_info *const run = &prv->builder.run;
    dperf_strings_addf(&run->notes, "read from a %s trace", earlier ? "Paje" : "Paraver");
    for (size_t i = 0; earlier && i < earlier->count; i++) {
        dperf_strings_add(&run->warnings, earlier->items[i]);
    }
    if (prv->applications > 1) {
        dperf_strings_addf(&run->warnings,
                           "the trace has %" PRIu64 " applications, and only number %" PRIu64 " is read",
                           prv->applications, prv->application);
    }
    dperf_report_counts(&run->warnings, prv->counts, count_texts, DPERF_PRV_WARNINGS);
    dperf_report_counts(&run->notes, prv->counts + DPERF_PRV_WARNINGS, count_texts + DPERF_PRV_WARNINGS,
                        DPERF_PRV_COUNTS - DPERF_PRV_WARNINGS);
}

/* If this application has no MPI calls and another has, sets `better` to that one. */
static dperf_trace *read_application(const dperf_source *source, const dperf_strings *warnings, uint64_t application,
                                     uint64_t *better, dperf_error *error)
{
    dperf_prv prv = {.builder = dperf_builder_new(source->is_small, error),
                     .application = application,
                     .items = dperf_sorter_new(DPERF_USUAL_BATCH)};
    if (dperf_lines_open(&prv.lines, source->path, source->name, error)) {
        dperf_prv_read_header(&prv);
    }
    if (!prv.lines.failed) {
        dperf_prv_read_labels(&prv, warnings ? "" : source->name);
        dperf_prv_read_records(&prv);
        dperf_prv_finish_collectives(&prv);
    }
    prv.builder.failed = !dperf_lines_close(&prv.lines);
    if (!prv.builder.failed) {
        *better = prv.has_mpi ? 0 : prv.other_mpi;
        dperf_prv_build_ranks(&prv);
        add_reports(&prv, warnings);
    }
    prv.builder.failed =
        prv.builder.failed || !dperf_sorter_check(prv.items, error) || !dperf_spill_check(&prv.shares, error);
    free_reader(&prv);
    return dperf_builder_finish(&prv.builder, source->name);
}

dperf_trace *dperf_read_paraver(const dperf_source *source, dperf_error *error)
{
    uint64_t better = 0;
    dperf_trace *const trace = read_application(source, NULL, 1, &better, error);
    if (!better) {
        return trace;
    }
    dperf_trace_close(trace);
    return read_application(source, NULL, better, &better, error);
}

dperf_trace *dperf_read_converted(const dperf_source *source, const dperf_strings *warnings, dperf_error *error)
{
    uint64_t better = 0;
    return read_application(source, warnings, 1, &better, error);
}

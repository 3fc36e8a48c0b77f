#include "common/trace/import/builder.h"

#include "common/trace/store/decoded.h"

#include <inttypes.h>

dperf_builder dperf_builder_new(bool exact_times, dperf_error *error)
{
    return (dperf_builder){.run = {.uses_mpi = true, .complete = true},
                           .exact_times = exact_times,
                           .merger = dperf_merger_new(),
                           .error = error};
}

dperf_trace *dperf_builder_finish(dperf_builder *builder, const char *name)
{
    dperf_bytes content = {0};
    if (!builder->failed) {
        dperf_merger_content(builder->merger, &builder->run, &content);
    }
    dperf_merger_free(builder->merger);
    dperf_run_info_free(&builder->run);
    if (builder->failed) {
        return NULL;
    }
    dperf_trace *const trace = dperf_trace_decode(content, DPERF_MAX_DECODED_BYTES, builder->error);
    if (!trace) {
        dperf_fail(builder->error, "%s %s", name, builder->error->message);
        return NULL;
    }
    trace->is_imported = true;
    return trace;
}

void dperf_builder_start_rank(const dperf_builder *builder, dperf_rank_builder *rank, uint32_t number,
                              uint64_t outside_ns)
{
    rank->writer = dperf_writer_new(
        &(dperf_writer_options){.rank = number, .ranks = builder->run.ranks, .exact_times = builder->exact_times});
    rank->compute_ns = outside_ns;
    const dperf_event init = dperf_blank_event(DPERF_MPI_Init);
    dperf_builder_add(rank, &init, 0);
}

void dperf_builder_end_rank(dperf_builder *builder, dperf_rank_builder *rank)
{
    const dperf_event finalize = dperf_blank_event(DPERF_MPI_Finalize);
    dperf_builder_add(rank, &finalize, 0);
    rank->info.complete = true;
    dperf_builder_store_rank(builder, rank);
}

void dperf_builder_store_rank(dperf_builder *builder, dperf_rank_builder *rank)
{
    builder->failed = builder->failed || !dperf_merger_add(builder->merger, rank->writer, &rank->info, builder->error);
    dperf_writer_free(rank->writer);
    dperf_rank_info_free(&rank->info);
    free(rank->free_ids.items);
    *rank = (dperf_rank_builder){0};
}

void dperf_builder_add(dperf_rank_builder *rank, const dperf_event *event, uint64_t call_ns)
{
    dperf_writer_append(rank->writer, &(dperf_step){*event, {.compute_ns = rank->compute_ns, .call_ns = call_ns}});
    rank->compute_ns = 0;
}

uint32_t dperf_builder_take_id(dperf_rank_builder *rank)
{
    return rank->free_ids.count ? (uint32_t)dperf_heap_pop(&rank->free_ids).major : ++rank->ids;
}

void dperf_builder_release_id(dperf_rank_builder *rank, uint32_t id)
{
    dperf_heap_push(&rank->free_ids, (dperf_keyed){.major = id});
}

void dperf_report_counts(dperf_strings *list, const uint64_t *counts, const char *const *texts, size_t kinds)
{
    for (size_t kind = 0; kind < kinds; kind++) {
        if (counts[kind]) {
            dperf_strings_addf(list, "%s: %" PRIu64, texts[kind], counts[kind]);
        }
    }
}

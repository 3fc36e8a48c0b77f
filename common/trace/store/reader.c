#include "common/trace/store/reader.h"

#include "common/base/files.h"
#include "common/trace/store/container.h"
#include "common/trace/store/decoded.h"
#include "common/trace/store/event_codec.h"

#include <errno.h>
#include <string.h>

static bool read_rest(FILE *stream, dperf_bytes *file, dperf_error *error)
{
    char block[BUFSIZ];
    for (size_t size; file->count <= DPERF_MAX_TRACE_BYTES && (size = fread(block, 1, sizeof block, stream));) {
        dperf_bytes_add(file, block, size);
    }
    if (ferror(stream)) {
        return dperf_fail(error, "cannot be read: %s", strerror(errno));
    }
    return file->count <= DPERF_MAX_TRACE_BYTES || dperf_fail(error, "is larger than the limit of 4 GiB");
}

dperf_trace *dperf_trace_read(const char *path, dperf_bytes *file, FILE *stream, dperf_error *error)
{
    dperf_bytes content = {0};
    if (!read_rest(stream, file, error) ||
        !dperf_container_unpack(DPERF_TRACE_SIGNATURE, dperf_input_over(file->items, file->count),
                                DPERF_MAX_TRACE_BYTES, &content, error)) {
        free(content.items);
        dperf_fail(error, "%s %s", path, error->message);
        return NULL;
    }
    dperf_trace *const trace = dperf_trace_decode(content, DPERF_MAX_DECODED_BYTES, error);
    if (trace) {
        trace->file_size = file->count;
    } else {
        dperf_fail(error, "%s %s", path, error->message);
    }
    return trace;
}

dperf_trace *dperf_trace_open(const char *path, dperf_error *error)
{
    FILE *const stream = fopen(path, "rbe");
    if (!stream) {
        dperf_fail(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    dperf_bytes file = {0};
    dperf_trace *const trace = dperf_trace_read(path, &file, stream, error);
    free(file.items);
    fclose(stream);
    return trace;
}

bool dperf_trace_is_imported(const dperf_trace *trace)
{
    return trace->is_imported;
}

bool dperf_trace_pack(const dperf_trace *trace, bool thorough, dperf_bytes *file, dperf_error *error)
{
    return dperf_container_pack(DPERF_TRACE_SIGNATURE, &trace->content, 1, thorough, file, error);
}

void dperf_trace_close(dperf_trace *trace)
{
    if (trace) {
        dperf_arena_free(&trace->arena);
        free(trace->content.items);
        free(trace);
    }
}

const dperf_run_info *dperf_trace_run(const dperf_trace *trace)
{
    return &trace->run;
}

const dperf_rank_info *dperf_trace_rank(const dperf_trace *trace, uint32_t rank)
{
    return &trace->ranks[rank].info;
}

uint64_t dperf_trace_step_count(const dperf_trace *trace, uint32_t rank)
{
    return trace->ranks[rank].event_grammar.length;
}

static void add_plain_size(void *bytes, const dperf_event *event, uint64_t count)
{
    dperf_record record = {0};
    dperf_event_to_record(event, &record);
    *(double *)bytes += (double)count * (double)(record.count * sizeof *record.items);
    free(record.items);
}

dperf_storage dperf_trace_storage(const dperf_trace *trace)
{
    dperf_storage storage = {.file_bytes = trace->file_size};
    for (uint32_t rank = 0; rank < trace->run.ranks; rank++) {
        const dperf_decoded_rank *const decoded = &trace->ranks[rank];
        const uint32_t channels = dperf_channel_count(decoded);
        dperf_trace_each_event(trace, rank, add_plain_size, &storage.plain_bytes);
        storage.plain_bytes += (double)decoded->place_grammar.length * channels * sizeof(uint64_t);
        storage.compute_error_ns += (double)decoded->compute_error_ns;
        for (size_t i = 0; i < (size_t)decoded->place_count * channels; i++) {
            storage.clustered |= !decoded->series[i].marks;
        }
    }
    return storage;
}

double dperf_trace_clustering_error_ns(const dperf_trace *trace, uint32_t rank)
{
    /* Totals are exact, so only time that is stored at another step than its own can move a prediction, and most of
     * that cancels. The share that does not is measured: see docs/trace-format.md. */
    static const double uncancelled = 0.1;
    return uncancelled * (double)trace->ranks[rank].compute_error_ns;
}

double dperf_skipped_ns(const dperf_rank_info *rank, const dperf_timing *timing)
{
    double ns = 0;
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        const dperf_skip *const skip = &timing->skips[i];
        if (skip->estimate < rank->block_table.estimates.count) {
            ns += (double)skip->units * rank->block_table.estimates.items[skip->estimate].ns_per_unit;
        }
    }
    return ns;
}

static void add_place(dperf_totals *totals, const dperf_decoded_rank *decoded, uint32_t place)
{
    const dperf_series *const series = dperf_place_series(decoded, place);
    const uint64_t off_core_ns = decoded->has_off_core ? series[dperf_channel_count(decoded) - 1].total : 0;
    totals->steps += series->count;
    totals->compute_ns += series[DPERF_CHANNEL_COMPUTE].total + off_core_ns;
    totals->call_ns += series[DPERF_CHANNEL_CALL].total;
    totals->off_core_ns += off_core_ns;
}

dperf_totals dperf_trace_totals(const dperf_trace *trace, uint32_t rank)
{
    const dperf_decoded_rank *const decoded = &trace->ranks[rank];
    dperf_totals totals = {0};
    for (uint32_t place = 0; place < decoded->place_count; place++) {
        add_place(&totals, decoded, place);
    }
    for (uint32_t i = 0; i < decoded->place_grammar.terminal_count; i++) {
        totals.skipped_ns += decoded->visits[i].skipped_ns * (double)decoded->place_grammar.occurrences[i];
    }
    return totals;
}

/* Places are numbered in the order of their first visits. */
void dperf_trace_stretch_totals(const dperf_trace *trace, uint32_t rank, dperf_totals totals[DPERF_MAX_SIGNATURES + 1])
{
    const dperf_decoded_rank *const decoded = &trace->ranks[rank];
    memset(totals, 0, (DPERF_MAX_SIGNATURES + 1) * sizeof *totals);
    for (uint32_t i = 0, next_place = 0; i < decoded->place_grammar.terminal_count; i++) {
        const dperf_visit *const visit = &decoded->visits[i];
        totals[visit->signature].skipped_ns += visit->skipped_ns * (double)decoded->place_grammar.occurrences[i];
        if (visit->place == next_place) {
            add_place(&totals[visit->signature], decoded, next_place++);
        }
    }
}

void dperf_trace_each_event(const dperf_trace *trace, uint32_t rank, dperf_event_visitor *visit, void *context)
{
    const dperf_decoded_rank *const decoded = &trace->ranks[rank];
    for (uint32_t i = 0; i < decoded->event_grammar.terminal_count; i++) {
        visit(context, &decoded->events[i], decoded->event_grammar.occurrences[i]);
    }
}

/* A libFuzzer target for the trace reader; scripts/fuzz-trace.sh runs it.
 *
 * A checksum would stop every mutation at the door, so an input is tried both as a file and as a file's content. */
#include "common/trace/export/ti_actions.h"
#include "common/trace/store/container.h"
#include "common/trace/store/decoded.h"
#include "common/trace/store/statistics.h"

#include <math.h>

enum {
    ALLOWANCE = 16 << 20,
    RANKS_WALKED = 4,
    STEPS_WALKED = 150
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect(bool promise)
{
    if (!promise) {
        abort();
    }
}

/* Walking and skipping must agree with each other and with the totals, whatever the file says. */
static void walk_rank(const dperf_trace *trace, uint32_t rank)
{
    const dperf_totals totals = dperf_trace_totals(trace, rank);
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    dperf_cursor *const other = dperf_cursor_open(trace, rank);
    uint64_t compute_ns = dperf_cursor_skip(cursor, totals.steps > STEPS_WALKED ? totals.steps / 3 : 0).compute_ns;
    const uint64_t start = dperf_cursor_position(cursor);
    dperf_cursor_copy(other, cursor);
    uint64_t walked_ns = 0;
    const dperf_step *step;
    for (int i = 0; i < STEPS_WALKED && (step = dperf_cursor_next(cursor)); i++) {
        dperf_repeat repeats[4];
        dperf_cursor_repeats(cursor, repeats, DPERF_COUNT(repeats));
        expect(isfinite(dperf_skipped_ns(dperf_trace_rank(trace, rank), &step->timing)));
        expect(step->timing.compute_ns <= totals.compute_ns);
        walked_ns += step->timing.compute_ns;
    }
    expect(dperf_cursor_skip(other, dperf_cursor_position(cursor) - start).compute_ns == walked_ns);
    compute_ns += walked_ns + dperf_cursor_skip(cursor, UINT64_MAX).compute_ns;
    expect(compute_ns == totals.compute_ns && !dperf_cursor_next(cursor));
    dperf_cursor_close(other);
    dperf_cursor_close(cursor);
}

static void export_rank(const dperf_trace *trace, uint32_t rank)
{
    static char text[1 << 14];
    FILE *const stream = fmemopen(text, sizeof text, "w");
    dperf_ti_export all = {.trace = trace, .flops_per_ns = 1};
    dperf_ti_write_rank(&all, rank, stream);
    dperf_map_free(&all.tags);
    fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dperf_error error;
    dperf_bytes content = {0};
    if (!dperf_container_unpack(DPERF_TRACE_SIGNATURE, dperf_input_over(data, size), ALLOWANCE, &content, &error)) {
        content.count = 0;
        dperf_bytes_add(&content, data, size);
    }
    dperf_trace *const trace = dperf_trace_decode(content, ALLOWANCE, &error);
    if (!trace) {
        return 0;
    }
    dperf_statistics statistics = dperf_gather_statistics(trace);
    dperf_statistics_free(&statistics);
    dperf_trace_storage(trace);
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks && rank < RANKS_WALKED; rank++) {
        walk_rank(trace, rank);
        if (dperf_trace_step_count(trace, rank) <= STEPS_WALKED) {
            export_rank(trace, rank);
        }
    }
    dperf_trace_close(trace);
    return 0;
}

#include "predictor/caveats.h"

#include "common/base/bytes.h"
#include "common/base/hash.h"

enum {
    MAX_RANK_WARNINGS = 20
};

typedef struct {
    uint64_t unmodelled[DPERF_CALL_COUNT];
    uint64_t file_calls;
    uint64_t chosen_by_arrival;
} call_counts;

static bool is_chosen_by_arrival(const dperf_event *event)
{
    const dperf_call call = event->call;
    return event->flags & DPERF_ANY_SOURCE ||
           (dperf_event_kind(event) == DPERF_KIND_RECEIVE && event->receive.rank == DPERF_ANY_RANK) ||
           call == DPERF_MPI_Waitany || call == DPERF_MPI_Waitsome || call == DPERF_MPI_Testany ||
           call == DPERF_MPI_Testsome;
}

static void count_calls(void *context, const dperf_event *event, uint64_t count)
{
    call_counts *const counts = context;
    counts->unmodelled[event->call] += dperf_event_kind(event) == DPERF_KIND_UNMODELLED ? count : 0;
    counts->file_calls += dperf_event_kind(event) == DPERF_KIND_IO ? count : 0;
    counts->chosen_by_arrival += is_chosen_by_arrival(event) ? count : 0;
}

static void warn_of_calls(dperf_strings *warnings, const uint64_t *counts, const char *caveat)
{
    dperf_bytes list = {0};
    for (size_t call = 0; call < DPERF_CALL_COUNT; call++) {
        if (counts[call]) {
            dperf_bytes_printf(&list, "%s %s (%llu)", list.count ? "," : "", dperf_call_name((dperf_call)call),
                               (unsigned long long)counts[call]);
        }
    }
    if (list.count) {
        dperf_strings_addf(warnings, "%s:%s", caveat, list.items);
    }
    free(list.items);
}

/* Ranks mostly say the same, so each text is given once. */
static void repeat_warnings(const dperf_trace *trace, dperf_strings *warnings)
{
    const dperf_run_info *const run = dperf_trace_run(trace);
    dperf_map seen = {0};
    DPERF_EACH (warning, run->warnings) {
        dperf_map_put(&seen, dperf_hash_string(*warning), 0);
        dperf_strings_add(warnings, *warning);
    }
    size_t distinct = 0;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        DPERF_EACH (warning, dperf_trace_rank(trace, rank)->warnings) {
            const uint64_t key = dperf_hash_string(*warning);
            if (!dperf_map_find(&seen, key) && ++distinct <= MAX_RANK_WARNINGS) {
                dperf_strings_add(warnings, *warning);
            }
            dperf_map_put(&seen, key, 0);
        }
    }
    if (distinct > MAX_RANK_WARNINGS) {
        dperf_strings_addf(warnings, "the ranks left %zu more warnings, which `dperf info` shows",
                           distinct - MAX_RANK_WARNINGS);
    }
    dperf_map_free(&seen);
}

void dperf_add_caveats(const dperf_trace *trace, dperf_strings *warnings)
{
    repeat_warnings(trace, warnings);
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    call_counts counts = {0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        dperf_trace_each_event(trace, rank, count_calls, &counts);
    }
    warn_of_calls(warnings, counts.unmodelled,
                  "these calls are not modelled, and keep the time that they took when recorded");
    if (counts.file_calls) {
        dperf_strings_add(warnings, "MPI-IO keeps the time that was measured on the recording machine's file system");
    }
    if (counts.chosen_by_arrival && ranks > 1) {
        dperf_strings_add(warnings, "receives from any source and waits for any request follow the recorded order, "
                                    "which may differ on the platform");
    }
}

/* The run as a whole, and by rank and region. */
#include "predictor/report/tables/tables.h"

#include <math.h>
#include <time.h>

static void put_date(dperf_table *table, const char *key, const char *heading, uint64_t date)
{
    const time_t seconds = (time_t)date;
    struct tm parts;
    char text[64];
    const bool known = date && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%F %T UTC", &parts);
    dperf_cell_text(table, key, heading, known ? text : NULL);
}

static void put_command(dperf_table *table, const dperf_run_info *run)
{
    dperf_bytes command = {0};
    DPERF_EACH (word, run->command) {
        dperf_bytes_printf(&command, "%s%s", command.count ? " " : "", *word);
    }
    dperf_cell_text(table, "command", "Command", command.items);
    free(command.items);
}

static void put_hosts(dperf_table *table, const dperf_view *view)
{
    const uint32_t count = dperf_view_host_count(view);
    char *const names = count == 0   ? NULL
                        : count == 1 ? dperf_copy_string(view->hosts.items[0])
                                     : dperf_format("%s and %u more", view->hosts.items[0], count - 1);
    dperf_cell_text(table, "hosts", "Hosts", names);
    free(names);
}

/* The kernel counts these for a whole process, so a region has none. A prediction has only the memory. */
static double process_figure(const dperf_view *view, uint64_t value, bool is_known)
{
    return is_known && !view->profile.options.region ? (double)value : NAN;
}

static double memory_of(const dperf_view *view, uint32_t rank)
{
    const uint64_t bytes = dperf_trace_rank(view->profile.trace, rank)->peak_memory_bytes;
    return process_figure(view, bytes, bytes > 0);
}

static void put_times(dperf_table *table, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    const dperf_rank_profile sum = dperf_profile_sum(profile);
    const bool is_extrapolated = dperf_view_is_extrapolated(view);
    if (profile->is_replayed) {
        dperf_cell_seconds(table, "predicted_seconds", "Predicted time", dperf_profile_seconds(profile), false);
        dperf_cell_seconds(table, "low_seconds", "  90% interval from", view->low, false);
        dperf_cell_seconds(table, "high_seconds", "  to", view->high, false);
    } else {
        dperf_cell_seconds(table, "wall_seconds", "Wall time", dperf_profile_seconds(profile), is_extrapolated);
    }
    dperf_cell_share(table, "communication_share", "Communication", dperf_mpi_seconds(&sum.times), sum.times.total);
    dperf_mark_estimate(table, is_extrapolated);
    const double not_run = dperf_estimated_fraction(dperf_trace_run(profile->trace), sum.run_ns, sum.skipped_ns);
    if (not_run > 0) {
        dperf_cell_share(table, "estimated_fraction", "Compute not run", not_run, 1);
    }
}

static bool has_polls(const dperf_sites *sites)
{
    DPERF_EACH (site, sites->list) {
        if (dperf_calls[site->call].trait == DPERF_TRAIT_POLL) {
            return true;
        }
    }
    return false;
}

static void add_remarks(dperf_document *document, const dperf_view *view)
{
    const dperf_run_info *const run = dperf_trace_run(view->profile.trace);
    const dperf_sites *const sites = view->profile.options.sites;
    if (view->description) {
        dperf_strings_addf(&document->notes, "the platform, before any setting: %s", view->description);
    }
    if (view->profile.is_replayed && view->slowdown == 1) {
        dperf_strings_add(&document->notes, "the platform's cores are as fast as the recording core");
    } else if (view->profile.is_replayed) {
        dperf_strings_addf(&document->notes, "the platform's cores are %.3g times as fast as the recording core",
                           1 / view->slowdown);
    }
    if (view->main_error) {
        dperf_strings_addf(&document->notes, "the interval is widened most by %s", view->main_error);
    }
    DPERF_EACH (note, run->notes) {
        dperf_strings_add(&document->notes, *note);
    }
    DPERF_EACH (hint, run->hints) {
        dperf_strings_addf(&document->notes, "the recording relied on the hint: %s", *hint);
    }
    DPERF_EACH (warning, view->warnings) {
        dperf_strings_add(&document->warnings, *warning);
    }
    dperf_profile_warn(&view->profile, &document->warnings);
    if (sites && sites->depth > 0 && has_polls(sites)) {
        dperf_strings_add(&document->notes,
                          "a poll such as MPI_Test counts only when it succeeds, with the time of the "
                          "idle ones before it");
    }
    for (size_t i = 0; sites && i < sites->warnings.count; i++) {
        dperf_strings_add(&document->notes, sites->warnings.items[i]);
    }
}

void dperf_add_summary(dperf_document *document, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    const dperf_run_info *const run = dperf_trace_run(profile->trace);
    dperf_table *const table = dperf_add_table(document, "summary", view->platform ? "Predicted run" : "Recorded run");
    table->is_record = true;
    put_command(table, run);
    if (view->platform) {
        dperf_cell_text(table, "platform", "Platform", view->platform);
    }
    if (profile->options.region) {
        dperf_cell_text(table, "region", "Region", profile->options.region);
    }
    put_hosts(table, view);
    dperf_cell_count(table, "ranks", "Ranks", profile->rank_count);
    put_date(table, "start", view->platform ? "Recording's start" : "Start", run->start_date);
    put_date(table, "stop", view->platform ? "Recording's stop" : "Stop", run->stop_date);
    put_times(table, view);
    double memory = 0;
    double flops = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        memory += memory_of(view, rank);
        flops += dperf_profile_flops(profile, rank);
    }
    const bool is_shortened = dperf_profile_sum(profile).skipped_ns > 0;
    dperf_cell_number(table, "memory_bytes", "Memory, all ranks", DPERF_CELL_BYTES, memory);
    dperf_mark_estimate(table, is_shortened || profile->is_replayed);
    dperf_cell_number(table, "gflops", "Gflop/s", DPERF_CELL_NUMBER, flops / 1e9 / dperf_profile_seconds(profile));
    dperf_mark_estimate(table, is_shortened);
    dperf_end_row(table);
    add_remarks(document, view);
}

typedef struct {
    const char *name;
    dperf_cell_type type;
    bool is_estimate;
    double value;
} resource;

typedef DPERF_ARRAY(resource) resources;

/* Every rank gives the same list. */
static void list_resources(const dperf_view *view, uint32_t rank, bool is_shortened, resources *list)
{
    const dperf_profile *const profile = &view->profile;
    const dperf_rank_info *const info = dperf_trace_rank(profile->trace, rank);
    const dperf_rank_profile *const own = &profile->ranks[rank];
    const bool is_recorded = !profile->is_replayed;
    const bool has_usage = is_recorded && info->user_ns + info->system_ns > 0;
    list->count = 0;
    DPERF_PUSH(*list, {"Wall time", DPERF_CELL_SECONDS, is_shortened && is_recorded, own->times.total});
    DPERF_PUSH(*list, {"User time", DPERF_CELL_SECONDS, false, process_figure(view, info->user_ns, has_usage) * 1e-9});
    DPERF_PUSH(*list,
               {"System time", DPERF_CELL_SECONDS, false, process_figure(view, info->system_ns, has_usage) * 1e-9});
    DPERF_PUSH(*list, {"MPI time", DPERF_CELL_SECONDS, false, dperf_mpi_seconds(&own->times)});
    DPERF_PUSH(*list, {"Compute", DPERF_CELL_SECONDS, is_shortened, own->times.compute});
    if (!is_recorded) {
        DPERF_PUSH(*list, {"Transfer", DPERF_CELL_SECONDS, false, own->times.transfer});
        DPERF_PUSH(*list, {"Waiting", DPERF_CELL_SECONDS, false, own->times.waiting});
    } else {
        DPERF_PUSH(*list, {"Other time", DPERF_CELL_SECONDS, false,
                           info->wall_ns > 0 && !profile->options.region ? own->off_core : NAN});
    }
    DPERF_PUSH(*list, {"Memory", DPERF_CELL_BYTES, is_shortened || !is_recorded, memory_of(view, rank)});
    DPERF_PUSH(*list, {"Bytes sent", DPERF_CELL_COUNT, false, own->sent});
    DPERF_PUSH(*list, {"Bytes received", DPERF_CELL_COUNT, false, own->received});
    DPERF_EACH (counter, dperf_trace_rank(profile->trace, 0)->counters) {
        DPERF_PUSH(*list, {*counter, DPERF_CELL_COUNT, !is_recorded, dperf_profile_counter(profile, rank, *counter)});
    }
}

static void put_resource(dperf_table *table, const resource *which, const dperf_measure *over_ranks)
{
    const struct {
        const char *key;
        const char *heading;
        double value;
    } figures[] = {{"total", "Total", over_ranks->total},
                   {"mean", "Mean", over_ranks->total / (double)over_ranks->count},
                   {"least", "Least", over_ranks->least},
                   {"most", "Most", over_ranks->most}};
    dperf_cell_text(table, "name", "", which->name);
    for (size_t i = 0; i < DPERF_COUNT(figures); i++) {
        dperf_cell_number(table, figures[i].key, figures[i].heading, which->type,
                          isnan(over_ranks->total) ? NAN : figures[i].value);
        dperf_mark_estimate(table, which->is_estimate);
    }
    dperf_end_row(table);
}

void dperf_add_resources(dperf_document *document, const dperf_view *view)
{
    dperf_table *const table = dperf_add_table(document, "resources", "Over the ranks");
    const bool is_shortened = dperf_profile_sum(&view->profile).skipped_ns > 0;
    resources list = {0};
    DPERF_ARRAY(dperf_measure) sums = {0};
    for (uint32_t rank = 0; rank < view->profile.rank_count; rank++) {
        list_resources(view, rank, is_shortened, &list);
        for (size_t i = 0; i < list.count; i++) {
            if (i == sums.count) {
                DPERF_PUSH(sums, {0});
            }
            dperf_measure_add(&sums.items[i], list.items[i].value);
        }
    }
    for (size_t i = 0; i < list.count; i++) {
        put_resource(table, &list.items[i], &sums.items[i]);
    }
    if (is_shortened && (!view->profile.is_replayed || dperf_trace_rank(view->profile.trace, 0)->counters.count > 0)) {
        dperf_strings_add(&document->notes, "counters, user time and system time cover only the work that was run");
    }
    free(list.items);
    free(sums.items);
}

/* The cells that split a total, each divided by `ranks`. */
static void put_parts(dperf_table *table, const dperf_view *view, const dperf_times *times, double ranks,
                      bool is_extrapolated, bool has_jumps)
{
    dperf_cell_seconds(table, "compute_seconds", "Compute", times->compute / ranks, is_extrapolated);
    if (view->profile.is_replayed) {
        dperf_cell_seconds(table, "transfer_seconds", "Transfer", times->transfer / ranks, has_jumps);
        dperf_cell_seconds(table, "waiting_seconds", "Waiting", times->waiting / ranks, has_jumps);
    }
    dperf_cell_seconds(table, "mpi_seconds", "MPI", dperf_mpi_seconds(times) / ranks, has_jumps);
    dperf_cell_share(table, "mpi_share", "MPI%", dperf_mpi_seconds(times), times->total);
    dperf_end_row(table);
}

void dperf_add_ranks(dperf_document *document, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    dperf_table *const table = dperf_add_table(document, "ranks", "Time by rank");
    const bool is_extrapolated = dperf_view_is_extrapolated(view);
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        dperf_cell_count(table, "rank", "Rank", rank);
        dperf_cell_text(table, "host", "Host", view->hosts.items[rank]);
        dperf_cell_seconds(table, "seconds", "Time", profile->ranks[rank].times.total, is_extrapolated);
        put_parts(table, view, &profile->ranks[rank].times, 1, is_extrapolated,
                  profile->has_jumps && profile->options.region);
    }
}

void dperf_add_regions(dperf_document *document, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    dperf_table *const table =
        dperf_add_table(document, "regions", "Regions, each with those inside it (means over the ranks)");
    const bool is_extrapolated = dperf_view_is_extrapolated(view);
    dperf_tally regions = dperf_tally_over_ranks(&profile->regions);
    dperf_tally_sort(&regions, dperf_weigh_seconds);
    DPERF_EACH (region, regions.entries) {
        const bool is_estimate = is_extrapolated || profile->has_jumps;
        dperf_cell_text(table, "region", "Region", profile->region_names.items[region->key.subject - 1]);
        dperf_cell_count(table, "entries", "Entries, all ranks", (double)region->seconds.count);
        dperf_cell_seconds(table, "most_seconds", "Slowest rank", region->parts.most, is_estimate);
        dperf_cell_seconds(table, "seconds", "Time", region->times.total / profile->rank_count, is_estimate);
        put_parts(table, view, &region->times, profile->rank_count, is_extrapolated, profile->has_jumps);
    }
    dperf_tally_free(&regions);
}

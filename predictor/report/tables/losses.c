/* Why time is lost: the efficiencies, who waits for whom, the critical path, and what a better machine would give. */
#include "predictor/report/tables/tables.h"

#include "common/base/paths.h"
#include "common/trace/store/statistics.h"

#include <math.h>

/* Above this parallel efficiency, a run is said to be limited by its compute. */
static const double good_efficiency = 0.8;

/* Lists of causes end where a row has less than this share. */
static const double least_share = 5e-4;

static double weigh_critical(const dperf_entry *entry)
{
    return entry->critical;
}

static double weigh_excess(const dperf_entry *entry)
{
    return entry->parts.most - entry->parts.least;
}

/* The heaviest entry of a tally that is summed over the ranks; all zero if there is none. */
static dperf_entry heaviest(const dperf_view *view, const dperf_tally *tally, dperf_weigher *weigh)
{
    dperf_tally sums = dperf_tally_over_ranks(tally);
    DPERF_EACH (sum, sums.entries) {
        sum->parts.least = dperf_least_of_ranks(view, sum);
    }
    dperf_tally_sort(&sums, weigh);
    const dperf_entry first = sums.entries.count ? sums.entries.items[0] : (dperf_entry){0};
    dperf_tally_free(&sums);
    return first;
}

static void put_limit(dperf_table *table, const char *limit, char *advice)
{
    dperf_cell_text(table, "limit", "Limited by", limit);
    dperf_cell_text(table, "advice", "Look at", advice);
    free(advice);
}

/* A loop says more than the calls around it, but loops are timed only over the whole run. */
static bool blame_loop(dperf_table *table, const dperf_view *view)
{
    dperf_statistics statistics = dperf_gather_statistics(view->profile.trace);
    const dperf_block_total *const loop = statistics.blocks.count ? statistics.blocks.items : NULL;
    const bool is_to_blame = loop && !view->profile.options.region && loop->ns > statistics.compute_ns / 4;
    if (is_to_blame) {
        put_limit(table, "compute",
                  dperf_format("The loop at %s:%u takes %.0f%% of it.", dperf_base_name(loop->file), loop->line,
                               100 * loop->ns / statistics.compute_ns));
    }
    dperf_statistics_free(&statistics);
    return is_to_blame;
}

static void blame_compute(dperf_table *table, const dperf_view *view)
{
    if (blame_loop(table, view)) {
        return;
    }
    const dperf_entry block = heaviest(view, &view->profile.blocks, dperf_weigh_seconds);
    char *const name = dperf_block_name(view, &block);
    put_limit(table, "compute", dperf_format("The largest block runs %s.", name));
    free(name);
}

static void blame_imbalance(dperf_table *table, const dperf_view *view)
{
    const dperf_entry block = heaviest(view, &view->profile.blocks, weigh_excess);
    char *const name = dperf_block_name(view, &block);
    put_limit(table, "load imbalance",
              dperf_format("The most uneven block runs %s, and takes longest on rank %u.", name, block.top_rank));
    free(name);
}

static void blame_serialisation(dperf_table *table, const dperf_view *view)
{
    const dperf_entry wait = heaviest(view, &view->profile.waits, dperf_weigh_seconds);
    char *const waiter = dperf_site_name(view->profile.options.sites, wait.key.subject);
    char *const late = dperf_site_name(view->profile.options.sites, wait.key.other);
    put_limit(table, "serialisation",
              dperf_format("Ranks take turns. The longest waits are in %s, for %s.", waiter, late));
    free(waiter);
    free(late);
}

static double weigh_transfer(const dperf_entry *entry)
{
    return entry->times.transfer;
}

static void blame_communication(dperf_table *table, const dperf_view *view, const char *limit)
{
    const dperf_entry call = heaviest(view, &view->profile.calls, weigh_transfer);
    char *const name = dperf_site_name(view->profile.options.sites, call.key.subject);
    put_limit(table, limit, dperf_format("The costliest call is %s.", name));
    free(name);
}

static void name_limit(dperf_table *table, const dperf_view *view, const dperf_efficiency *efficiency)
{
    const bool is_split = !isnan(efficiency->transfer);
    const double communication =
        is_split ? fmin(efficiency->transfer, efficiency->serialisation) : efficiency->communication;
    if (efficiency->parallel >= good_efficiency) {
        blame_compute(table, view);
    } else if (efficiency->load_balance <= communication) {
        blame_imbalance(table, view);
    } else if (efficiency->serialisation < efficiency->transfer) {
        blame_serialisation(table, view);
    } else {
        blame_communication(table, view, is_split ? "the network" : "communication");
    }
}

void dperf_add_efficiency(dperf_document *document, const dperf_view *view)
{
    dperf_table *const table = dperf_add_table(document, "efficiency", "Efficiency, by the POP method");
    const dperf_efficiency efficiency = dperf_view_efficiency(view);
    const struct {
        const char *key;
        const char *heading;
        double value;
    } factors[] = {{"parallel", "Parallel efficiency", efficiency.parallel},
                   {"load_balance", "  Load balance", efficiency.load_balance},
                   {"communication", "  Communication", efficiency.communication},
                   {"serialisation", "    Serialisation", efficiency.serialisation},
                   {"transfer", "    Transfer", efficiency.transfer}};
    table->is_record = true;
    for (size_t i = 0; i < DPERF_COUNT(factors); i++) {
        dperf_cell_number(table, factors[i].key, factors[i].heading, DPERF_CELL_SHARE, factors[i].value);
        dperf_mark_estimate(table, dperf_view_is_extrapolated(view));
    }
    dperf_cell_seconds(table, "ideal_seconds", "On an ideal network", view->ideal_seconds, false);
    if (view->profile.blocks.entries.count > 0) {
        name_limit(table, view, &efficiency);
    }
    dperf_end_row(table);
    if (!view->profile.is_replayed) {
        dperf_strings_add(&document->notes,
                          "serialisation, transfer, waiting and the critical path come from a replay, "
                          "which --platform asks for");
    }
}

/* Sums the waits by the site that waits, by the one that is late, or by both. */
static void put_waits(dperf_table *table, const dperf_view *view, bool by_waiter, bool by_late, size_t top)
{
    const dperf_profile *const profile = &view->profile;
    dperf_tally by_late_rank = {0};
    DPERF_EACH (wait, profile->waits.entries) {
        const dperf_tally_key key = {.rank = wait->key.rank,
                                     .subject = by_waiter ? wait->key.subject : 0,
                                     .other = by_late ? wait->key.other : 0};
        dperf_entry_merge(dperf_tally_at(&by_late_rank, key), wait);
    }
    dperf_tally waits = dperf_tally_over_ranks(&by_late_rank);
    dperf_tally_sort(&waits, dperf_weigh_seconds);
    const double whole = dperf_profile_sum(profile).times.waiting;
    for (size_t i = 0; i < waits.entries.count && i < top && waits.entries.items[i].times.total >= least_share * whole;
         i++) {
        const dperf_entry *const wait = &waits.entries.items[i];
        if (by_waiter) {
            dperf_cell_site(table, "waiter", "Waits", view, wait->key.subject);
        }
        if (by_late) {
            dperf_cell_site(table, "late", "Is late", view, wait->key.other);
        }
        dperf_cell_seconds(table, "seconds", "Waiting", wait->times.total, profile->has_jumps);
        dperf_cell_share(table, "share", "Waiting%", wait->times.total, whole);
        dperf_cell_count(table, "late_rank", "Latest rank", wait->top_rank);
        dperf_end_row(table);
    }
    dperf_tally_free(&waits);
    dperf_tally_free(&by_late_rank);
}

/* Adds the entries that lie on the path, each weighed by its time there. `region` tells calls from blocks. */
static void gather_critical(dperf_tally *path, const dperf_tally *tally, bool are_calls)
{
    DPERF_EACH (entry, tally->entries) {
        if (entry->critical > 0) {
            dperf_tally_key key = entry->key;
            key.region = are_calls;
            dperf_entry *const part = dperf_tally_at(path, key);
            part->times.total = part->critical = entry->critical;
        }
    }
}

static void put_critical_path(dperf_table *table, const dperf_view *view, size_t top)
{
    const dperf_profile *const profile = &view->profile;
    dperf_tally by_rank = {0};
    gather_critical(&by_rank, &profile->blocks, false);
    gather_critical(&by_rank, &profile->calls, true);
    dperf_tally path = dperf_tally_over_ranks(&by_rank);
    dperf_tally_sort(&path, weigh_critical);
    double length = 0;
    DPERF_EACH (part, path.entries) {
        length += part->critical;
    }
    for (size_t i = 0; i < path.entries.count && i < top && path.entries.items[i].critical >= least_share * length;
         i++) {
        const dperf_entry *const part = &path.entries.items[i];
        const bool is_call = part->key.region;
        char *const name =
            is_call ? dperf_site_name(profile->options.sites, part->key.subject) : dperf_block_name(view, part);
        dperf_cell_text(table, "kind", "Kind", is_call ? "transfer" : "compute");
        dperf_cell_text(table, "where", "Where", name);
        dperf_cell_seconds(table, "seconds", "Time", part->critical, profile->has_jumps);
        dperf_cell_share(table, "share", "Path%", part->critical, length);
        dperf_cell_count(table, "rank", "Mostly on rank", part->top_rank);
        dperf_end_row(table);
        free(name);
    }
    dperf_tally_free(&path);
    dperf_tally_free(&by_rank);
}

void dperf_add_causes(dperf_document *document, const dperf_view *view, size_t top)
{
    if (view->profile.is_replayed) {
        put_waits(dperf_add_table(document, "waiters", "Waiting, by the site that waits"), view, true, false, top);
        put_waits(dperf_add_table(document, "latecomers", "Waiting, by the site that is late"), view, false, true, top);
        put_waits(dperf_add_table(document, "waits", "Who waits for whom"), view, true, true, top);
        put_critical_path(dperf_add_table(document, "critical_path", "On the critical path"), view, top);
    }
}

void dperf_add_sensitivity(dperf_document *document, const dperf_view *view)
{
    if (view->profile.is_replayed) {
        dperf_table *const table = dperf_add_table(document, "sensitivity", "Predicted time with one figure changed");
        DPERF_EACH (sensitivity, view->sensitivities) {
            dperf_cell_text(table, "figure", "Figure", sensitivity->key);
            dperf_cell_seconds(table, "halved_seconds", "Halved", sensitivity->halved, false);
            dperf_cell_seconds(table, "doubled_seconds", "Doubled", sensitivity->doubled, false);
            dperf_end_row(table);
        }
    }
}

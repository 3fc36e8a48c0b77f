/* Time and bytes by MPI call and by call site. */
#include "predictor/report/tables/tables.h"

static dperf_call call_of(const dperf_view *view, uint32_t site)
{
    return view->profile.options.sites->list.items[site].call;
}

/* The clock starts as MPI_Init returns and stops as MPI_Finalize begins, where only a prediction has waiting. */
static bool is_timed(const dperf_view *view, const dperf_entry *site)
{
    const dperf_call_kind kind = dperf_calls[call_of(view, site->key.subject)].kind;
    return kind != DPERF_KIND_INIT && (kind != DPERF_KIND_FINALIZE || view->profile.is_replayed);
}

void dperf_cell_site(dperf_table *table, const char *key, const char *heading, const dperf_view *view, uint32_t site)
{
    char *const name = dperf_site_name(view->profile.options.sites, site);
    dperf_cell_text(table, key, heading, name);
    free(name);
}

void dperf_cells_of_steps(dperf_table *table, const dperf_entry *entry, bool are_estimates)
{
    const dperf_measure *const steps = &entry->seconds;
    dperf_cell_count(table, "count", "Count", (double)steps->count);
    dperf_cell_seconds(table, "most_seconds", "Most", steps->most, are_estimates);
    dperf_cell_seconds(table, "mean_seconds", "Mean", steps->total / (double)steps->count, are_estimates);
    dperf_cell_seconds(table, "least_seconds", "Least", steps->least, are_estimates);
}

double dperf_least_of_ranks(const dperf_view *view, const dperf_entry *sum)
{
    return sum->parts.count < view->profile.rank_count ? 0 : sum->parts.least;
}

/* The entry's time, and its shares of `whole`. */
static void put_time(dperf_table *table, const dperf_view *view, const dperf_entry *entry, const dperf_times *whole)
{
    const dperf_profile *const profile = &view->profile;
    dperf_cell_seconds(table, "seconds", "Time", entry->times.total, profile->has_jumps);
    if (profile->is_replayed) {
        dperf_cell_seconds(table, "waiting_seconds", "Waiting", entry->times.waiting, profile->has_jumps);
    }
    dperf_cell_share(table, "wall_share", "Wall%", entry->times.total, whole->total);
    dperf_cell_share(table, "mpi_share", "MPI%", entry->times.total, dperf_mpi_seconds(whole));
}

void dperf_add_calls(dperf_document *document, const dperf_view *view)
{
    dperf_table *const table = dperf_add_table(document, "calls", "Time by MPI call (sums over the ranks)");
    const dperf_times whole = dperf_profile_sum(&view->profile).times;
    dperf_tally calls = {0};
    DPERF_EACH (site, view->profile.calls.entries) {
        if (is_timed(view, site)) {
            dperf_entry_merge(dperf_tally_at(&calls, (dperf_tally_key){.subject = call_of(view, site->key.subject)}),
                              site);
        }
    }
    dperf_tally_sort(&calls, dperf_weigh_seconds);
    DPERF_EACH (call, calls.entries) {
        dperf_cell_text(table, "call", "Call", dperf_call_name((dperf_call)call->key.subject));
        dperf_cell_count(table, "count", "Count", (double)call->seconds.count);
        put_time(table, view, call, &whole);
        dperf_cell_count(table, "bytes_sent", "Bytes sent", call->sent);
        dperf_cell_count(table, "bytes_received", "Bytes received", call->received);
        dperf_end_row(table);
    }
    dperf_tally_free(&calls);
}

static double weigh_smallness(const dperf_entry *entry)
{
    return -(double)entry->key.size;
}

void dperf_add_sizes(dperf_document *document, const dperf_view *view)
{
    dperf_table *const table = dperf_add_table(document, "sizes", "Message sizes, in classes that double");
    dperf_tally sizes = dperf_tally_over_ranks(&view->profile.sizes);
    dperf_tally_sort(&sizes, weigh_smallness);
    DPERF_EACH (size, sizes.entries) {
        dperf_cell_count(table, "from_bytes", "From bytes", (double)size->key.size);
        dperf_cell_text(table, "kind", "Kind", size->key.subject ? "collective" : "point-to-point");
        dperf_cell_count(table, "count", "Count", (double)size->sizes.count);
        dperf_cell_count(table, "bytes", "Bytes", size->sizes.total);
        dperf_end_row(table);
    }
    dperf_tally_free(&sizes);
}

static double weigh_earliness(const dperf_entry *entry)
{
    return -(double)entry->key.subject;
}

/* The sites that the profile has, summed over the ranks, in the order of their numbers. */
static dperf_tally sum_sites(const dperf_view *view)
{
    dperf_tally sites = dperf_tally_over_ranks(&view->profile.calls);
    dperf_tally_sort(&sites, weigh_earliness);
    return sites;
}

static void put_site(dperf_table *table, const dperf_view *view, uint32_t site)
{
    dperf_cell_count(table, "site", "Site", site + 1);
    dperf_cell_text(table, "call", "Call", dperf_call_name(call_of(view, site)));
    const dperf_code_place *const place = dperf_site_place(view->profile.options.sites, site);
    dperf_cell_text(table, "place", "Place", place->label);
    if (view->profile.options.sites->depth > 1) {
        dperf_cell_text(table, "callers", "Called from", place->callers);
    }
}

void dperf_add_sites(dperf_document *document, const dperf_view *view)
{
    dperf_table *const table = dperf_add_table(document, "sites", "Call sites");
    dperf_tally sites = sum_sites(view);
    DPERF_EACH (site, sites.entries) {
        const dperf_code_place *const place = dperf_site_place(view->profile.options.sites, site->key.subject);
        put_site(table, view, site->key.subject);
        dperf_cell_text(table, "function", "Function", place->function);
        dperf_cell_text(table, "file", "File", place->file);
        dperf_end_row(table);
    }
    dperf_tally_free(&sites);
}

static double weigh_bytes(const dperf_entry *entry)
{
    return entry->sizes.total;
}

static void add_top_by_bytes(dperf_document *document, const dperf_view *view, dperf_tally *sites, size_t top)
{
    dperf_table *const table = dperf_add_table(document, "sites_by_bytes", "Top sites by bytes");
    dperf_tally_sort(sites, weigh_bytes);
    double whole = 0;
    DPERF_EACH (site, sites->entries) {
        whole += site->sizes.total;
    }
    for (size_t i = 0; i < sites->entries.count && i < top && sites->entries.items[i].sizes.total > 0; i++) {
        const dperf_measure *const sizes = &sites->entries.items[i].sizes;
        put_site(table, view, sites->entries.items[i].key.subject);
        dperf_cell_count(table, "count", "Count", (double)sizes->count);
        dperf_cell_count(table, "bytes", "Bytes", sizes->total);
        dperf_cell_number(table, "mean_bytes", "Mean", DPERF_CELL_BYTES, sizes->total / (double)sizes->count);
        dperf_cell_share(table, "share", "Bytes%", sizes->total, whole);
        dperf_end_row(table);
    }
}

void dperf_add_top_sites(dperf_document *document, const dperf_view *view, size_t top)
{
    dperf_table *const table = dperf_add_table(document, "sites_by_time", "Top sites by time (sums over the ranks)");
    const dperf_times whole = dperf_profile_sum(&view->profile).times;
    dperf_tally sites = sum_sites(view);
    dperf_tally_sort(&sites, dperf_weigh_seconds);
    size_t rows = 0;
    DPERF_EACH (site, sites.entries) {
        if (is_timed(view, site) && rows++ < top) {
            put_site(table, view, site->key.subject);
            dperf_cell_count(table, "count", "Count", (double)site->seconds.count);
            put_time(table, view, site, &whole);
            dperf_cell_seconds(table, "least_rank_seconds", "Least rank", dperf_least_of_ranks(view, site),
                               view->profile.has_jumps);
            dperf_cell_seconds(table, "most_rank_seconds", "Most rank", site->parts.most, view->profile.has_jumps);
            dperf_end_row(table);
        }
    }
    add_top_by_bytes(document, view, &sites, top);
    dperf_tally_free(&sites);
}

/* `whole` is the time of the same ranks as the entry. */
static void put_site_rank(dperf_table *table, const dperf_view *view, const dperf_entry *entry, bool is_sum,
                          const dperf_times *whole)
{
    put_site(table, view, entry->key.subject);
    if (is_sum) {
        dperf_cell_text(table, "rank", "Rank", "*");
    } else {
        dperf_cell_count(table, "rank", "Rank", entry->key.rank);
    }
    dperf_cells_of_steps(table, entry, view->profile.has_jumps);
    put_time(table, view, entry, whole);
    dperf_cell_count(table, "bytes", "Bytes", entry->sizes.total);
    dperf_cell_count(table, "most_bytes", "Largest", entry->sizes.most);
    dperf_cell_count(table, "least_bytes", "Smallest", entry->sizes.least);
    dperf_end_row(table);
}

void dperf_add_site_ranks(dperf_document *document, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    dperf_table *const table = dperf_add_table(document, "site_ranks", "Each site on each rank (* is all ranks)");
    const dperf_times whole = dperf_profile_sum(profile).times;
    dperf_tally sites = sum_sites(view);
    DPERF_EACH (site, sites.entries) {
        if (!is_timed(view, site)) {
            continue;
        }
        for (dperf_tally_key key = site->key; key.rank < profile->rank_count; key.rank++) {
            const dperf_entry *const own = dperf_tally_find(&profile->calls, key);
            if (own) {
                put_site_rank(table, view, own, false, &profile->ranks[key.rank].times);
            }
        }
        put_site_rank(table, view, site, true, &whole);
    }
    dperf_tally_free(&sites);
}

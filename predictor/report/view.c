#include "predictor/report/view.h"

#include "common/trace/store/statistics.h"

#include <math.h>

/* The share of the wall time off the core from which a reader is told. */
static const double notable_off_core = 0.05;

static void warn_of_recording(dperf_view *view, const dperf_trace *trace)
{
    const dperf_run_info *const run = dperf_trace_run(trace);
    if (!run->complete) {
        dperf_strings_addf(&view->warnings, "the trace is incomplete (%s), and this covers only what it holds",
                           run->failure ? run->failure : "the run did not finish");
    }
    if (dperf_view_is_extrapolated(view)) {
        dperf_strings_add(&view->warnings, "loops were shortened: compute is estimated for a full run, but the time in "
                                           "MPI is that of the shortened run; `dperf predict` gives the full run's");
    }
    const dperf_rank_profile sum = dperf_profile_sum(&view->profile);
    if (sum.off_core > notable_off_core * sum.times.total) {
        dperf_strings_addf(&view->warnings,
                           "%.0f%% of the wall time is neither compute nor MPI, but time off the core or the "
                           "recorder's own; regions, blocks and predictions leave it out",
                           100 * sum.off_core / sum.times.total);
    }
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        if (info->host_cores > 0 && info->host_ranks > info->host_cores) {
            dperf_strings_addf(&view->warnings,
                               "%u ranks shared %u cores, so the time in MPI includes waiting for a core; a prediction "
                               "does not",
                               info->host_ranks, info->host_cores);
            break;
        }
    }
}

bool dperf_has_recorded_times(const dperf_trace *trace)
{
    bool has_calls = false;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(trace, rank);
        if (totals.call_ns > 0) {
            return true;
        }
        has_calls = has_calls || totals.steps > 2;
    }
    return !has_calls;
}

dperf_view dperf_view_recording(const dperf_trace *trace, const dperf_profile_options *options)
{
    dperf_statistics statistics = dperf_gather_statistics(trace);
    dperf_view view = {
        .profile = dperf_profile_run(trace, NULL, options), .warnings = statistics.warnings, .ideal_seconds = NAN};
    statistics.warnings = (dperf_strings){0};
    dperf_statistics_free(&statistics);
    for (uint32_t rank = 0; rank < view.profile.rank_count; rank++) {
        const char *const host = dperf_trace_rank(trace, rank)->host;
        dperf_strings_add(&view.hosts, host ? host : "");
    }
    warn_of_recording(&view, trace);
    return view;
}

void dperf_view_free(dperf_view *view)
{
    dperf_profile_free(&view->profile);
    dperf_strings_free(&view->hosts);
    dperf_strings_free(&view->warnings);
    free(view->platform);
    free(view->description);
    free(view->sensitivities.items);
}

uint32_t dperf_view_host_count(const dperf_view *view)
{
    dperf_map seen = {0};
    DPERF_EACH (host, view->hosts) {
        if (**host) {
            dperf_map_put(&seen, dperf_hash_string(*host), 0);
        }
    }
    const uint32_t count = (uint32_t)seen.count;
    dperf_map_free(&seen);
    return count;
}

bool dperf_view_is_extrapolated(const dperf_view *view)
{
    return !view->profile.is_replayed && dperf_profile_sum(&view->profile).skipped_ns > 0;
}

static double ratio(double part, double whole)
{
    return whole == 0 ? 1 : part / whole;
}

dperf_efficiency dperf_view_efficiency(const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    const double seconds = dperf_profile_seconds(profile);
    const double mean = dperf_profile_sum(profile).times.compute / profile->rank_count;
    double most = 0;
    for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
        most = fmax(most, profile->ranks[rank].times.compute);
    }
    /* The error of jumping may put the ideal replay a little outside its bounds. */
    const double ideal = isnan(view->ideal_seconds) ? NAN : fmax(most, fmin(view->ideal_seconds, seconds));
    return (dperf_efficiency){ratio(mean, seconds), ratio(mean, most), ratio(most, seconds), ratio(most, ideal),
                              ratio(ideal, seconds)};
}

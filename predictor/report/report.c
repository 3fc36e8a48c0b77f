#include "predictor/report/report.h"

#include "predictor/report/output/text.h"
#include "predictor/report/tables/tables.h"

#include <string.h>

/* Over all timelines of a page. One takes about 30 bytes there. */
static const size_t most_segments = 72000;

static bool summary_needs_steps(const dperf_trace *trace)
{
    bool needs = false;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        needs = needs || info->regions.count > 0;
        DPERF_EACH (counter, info->counters) {
            needs = needs || strstr(*counter, "P_OPS");
        }
    }
    return needs;
}

dperf_profile_options dperf_report_needs(dperf_report_format format, const dperf_trace *trace, dperf_sites *sites,
                                         const char *region, size_t views)
{
    return (dperf_profile_options){.sites = format != DPERF_REPORT_SUMMARY || summary_needs_steps(trace) ? sites : NULL,
                                   .region = region,
                                   .by_message = format == DPERF_REPORT_IPM_XML,
                                   .most_segments = format == DPERF_REPORT_HTML ? most_segments / views : 0};
}

dperf_document dperf_report_tables(dperf_report_format format, const dperf_view *view, size_t top)
{
    const bool is_page = format == DPERF_REPORT_HTML;
    dperf_document document = {0};
    dperf_add_summary(&document, view);
    dperf_add_regions(&document, view);
    if (format == DPERF_REPORT_SUMMARY) {
        return document;
    }
    if (format == DPERF_REPORT_FULL || is_page) {
        dperf_add_resources(&document, view);
        dperf_add_calls(&document, view);
        dperf_add_sizes(&document, view);
        dperf_add_efficiency(&document, view);
    }
    if (format == DPERF_REPORT_CALLSITES || is_page) {
        dperf_add_ranks(&document, view);
        if (!is_page) {
            dperf_add_sites(&document, view);
        }
        dperf_add_top_sites(&document, view, top);
        dperf_add_top_blocks(&document, view, top);
        dperf_add_loops(&document, view, top);
    }
    dperf_add_causes(&document, view, top);
    if (format == DPERF_REPORT_CALLSITES) {
        dperf_add_site_ranks(&document, view);
        dperf_add_block_ranks(&document, view, top);
    }
    if (is_page) {
        dperf_add_sensitivity(&document, view);
    }
    return document;
}

void dperf_print_summary(FILE *stream, const dperf_trace *trace)
{
    dperf_sites sites = dperf_sites_new(0);
    const dperf_profile_options options = dperf_report_needs(DPERF_REPORT_SUMMARY, trace, &sites, NULL, 1);
    dperf_view view = dperf_view_recording(trace, &options);
    dperf_document document = dperf_report_tables(DPERF_REPORT_SUMMARY, &view, 0);
    dperf_write_text(stream, &document);
    dperf_document_free(&document);
    dperf_view_free(&view);
    dperf_sites_free(&sites);
}

/* The result of a comparison: its tables (tables.c), its sentences (sentences.c), and the page for a committee
 * (page.c). */
#ifndef DPERF_CLI_COMPARISON_RESULT_H
#define DPERF_CLI_COMPARISON_RESULT_H

#include "cli/comparison/entrants.h"
#include "predictor/report/tables/table.h"
#include "predictor/studies/ranking.h"

typedef struct {
    const dperf_comparison *comparison;
    const dperf_entrants *entrants;
} dperf_comparison_result;

typedef void dperf_comparison_writer(FILE *stream, const dperf_comparison_result *result);

dperf_comparison_writer dperf_write_comparison_text;
dperf_comparison_writer dperf_write_comparison_json;
dperf_comparison_writer dperf_write_comparison_csv; /* the points; the verdict and the remarks go to stderr */
dperf_comparison_writer dperf_write_comparison_page;

/* For people, numbers have units and few digits, and columns that say nothing are left out. */
dperf_document dperf_comparison_document(const dperf_comparison_result *result, bool is_for_people);

/* The caller frees these. */
char *dperf_comparison_title(const dperf_comparison_result *result);
char *dperf_comparison_verdict(const dperf_comparison *comparison);
/* Such as "Quote A, 4 nodes, 768 ranks". */
char *dperf_layout_label(const dperf_comparison *comparison, const dperf_layout *layout);
/* Three digits and no exponent, as in 0.0123 and 45,600. */
char *dperf_show_amount(double amount);
char *dperf_show_duration(double seconds);

/* Adds the assumptions as notes, and the predictions' warnings. */
void dperf_add_comparison_remarks(const dperf_comparison_result *result, dperf_document *document);

#endif

/* The tables that reports are made of. Each function adds one or a few to a document. */
#ifndef DPERF_PREDICTOR_REPORT_TABLES_TABLES_H
#define DPERF_PREDICTOR_REPORT_TABLES_TABLES_H

#include "predictor/report/tables/table.h"
#include "predictor/report/view.h"

/* overview.c. The summary brings the notes and warnings with it. */
void dperf_add_summary(dperf_document *document, const dperf_view *view);
void dperf_add_resources(dperf_document *document, const dperf_view *view);
void dperf_add_ranks(dperf_document *document, const dperf_view *view);
void dperf_add_regions(dperf_document *document, const dperf_view *view);

/* calls.c. Lists of the top sites have at most `top` rows. */
void dperf_add_calls(dperf_document *document, const dperf_view *view);
void dperf_add_sizes(dperf_document *document, const dperf_view *view);
void dperf_add_sites(dperf_document *document, const dperf_view *view);
void dperf_add_top_sites(dperf_document *document, const dperf_view *view, size_t top);
void dperf_add_site_ranks(dperf_document *document, const dperf_view *view);

/* blocks.c */
void dperf_add_top_blocks(dperf_document *document, const dperf_view *view, size_t top);
void dperf_add_block_ranks(dperf_document *document, const dperf_view *view, size_t top);
void dperf_add_loops(dperf_document *document, const dperf_view *view, size_t top);

/* losses.c. The last two add nothing for the recorded run. */
void dperf_add_efficiency(dperf_document *document, const dperf_view *view);
void dperf_add_causes(dperf_document *document, const dperf_view *view, size_t top);
void dperf_add_sensitivity(dperf_document *document, const dperf_view *view);

/* What those share. */

/* A cell with a site's name. */
void dperf_cell_site(dperf_table *table, const char *key, const char *heading, const dperf_view *view, uint32_t site);
/* The cells for the count of an entry's steps, and the most, mean and least of their seconds. */
void dperf_cells_of_steps(dperf_table *table, const dperf_entry *entry, bool are_estimates);
/* The least of an entry that was summed over ranks, which is 0 if a rank has no part in it. */
double dperf_least_of_ranks(const dperf_view *view, const dperf_entry *sum);
/* Such as "from MPI_Recv at a.c:3 to MPI_Send at a.c:9". The caller frees it. */
char *dperf_block_name(const dperf_view *view, const dperf_entry *block);

#endif

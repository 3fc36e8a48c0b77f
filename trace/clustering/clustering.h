/* Turns the summary of a series into its clustered form (trace/series.h), with as much detail as it deserves. */
#ifndef DPERF_TRACE_CLUSTERING_CLUSTERING_H
#define DPERF_TRACE_CLUSTERING_CLUSTERING_H

#include "support/bytes.h"
#include "trace/clustering/detail.h"
#include "trace/clustering/summary.h"

/* Sums over all values, in their unit. */
typedef struct {
    double noise; /* of their distances from their levels */
    double error; /* of their distances from the values that are stored */
} dperf_cluster_report;

/* `whole` is what errors are measured against, such as all of a rank's time. Only ranks with the same detail keep the
 * same steps. */
dperf_cluster_report dperf_cluster(const dperf_summary *summary, double whole, dperf_detail detail,
                                   dperf_bytes *encoded);

#endif

/* Turns the summary of a series into its clustered form (common/trace/store/series.h), with as much detail as it
 * deserves. */
#ifndef DPERF_COMMON_TRACE_STORE_CLUSTERING_CLUSTERING_H
#define DPERF_COMMON_TRACE_STORE_CLUSTERING_CLUSTERING_H

#include "common/base/bytes.h"
#include "common/trace/store/clustering/detail.h"
#include "common/trace/store/clustering/summary.h"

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

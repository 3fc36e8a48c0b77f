/* Turns the summary of a series into its clustered form (trace/series.h), with as much detail as it deserves. */
#ifndef DPERF_TRACE_CLUSTERING_H
#define DPERF_TRACE_CLUSTERING_H

#include "support/bytes.h"
#include "trace/summary.h"

/* `whole` is what errors are measured against, in the series' unit, such as all of a rank's time.
 * Returns an estimate of the sum of the single values' absolute errors. */
double dperf_cluster(const dperf_summary *summary, double whole, dperf_bytes *encoded);

#endif

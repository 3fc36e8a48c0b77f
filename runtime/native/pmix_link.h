/* The connection from a rank to its launcher. */
#ifndef DPERF_RUNTIME_NATIVE_PMIX_LINK_H
#define DPERF_RUNTIME_NATIVE_PMIX_LINK_H

/* Open MPI's MPI_Finalize writes two small messages there, and the second waits 40 ms for a delayed acknowledgement:
 * a third of all that launching costs. This makes it go at once. */
void dperf_hasten_pmix_link(void);

#endif

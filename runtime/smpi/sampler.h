/* The loop sampler under SMPI, beyond runtime/recorder/sampler.h. prices.h tells which calls it times. */
#ifndef DPERF_RUNTIME_SMPI_SAMPLER_H
#define DPERF_RUNTIME_SMPI_SAMPLER_H

#include <stdbool.h>

/* Reads the plan, if there is one. */
void dperf_sampler_prepare(const char *run_folder);
/* Switches on the loops of the current rank's copies. Those before MPI_Init are shortened too, but not traced. */
void dperf_sampler_attach(void);

/* Whether a shortened loop is running. */
bool dperf_sampler_is_timing(void);

/* From now on the program's results are wrong, and its checks of them are made to pass. */
void dperf_results_become_stale(void);

#endif

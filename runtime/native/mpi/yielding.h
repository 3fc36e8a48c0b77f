/* Ranks that share cores must not spin while they wait, or each message costs a whole turn of the scheduler. */
#ifndef DPERF_RUNTIME_NATIVE_MPI_YIELDING_H
#define DPERF_RUNTIME_NATIVE_MPI_YIELDING_H

/* From now on, an MPI that finds nothing to do gives up its core. */
void dperf_yield_when_idle(void);

#endif

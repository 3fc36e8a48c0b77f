/* The memory bandwidth that a rank has while its neighbours are busy too, by which the predictor splits its compute. */
#ifndef DPERF_RUNTIME_RECORDER_MEMORY_PROBE_H
#define DPERF_RUNTIME_RECORDER_MEMORY_PROBE_H

/* Puts it in the rank's info, if this run will also learn what its compute moves: from loops, or from counters.
 * `meet` is as for dperf_measure_memory_speed, and all ranks of a node call it equally often. */
void dperf_probe_memory(const char *run_folder, void (*meet)(void *context), void *context);

#endif

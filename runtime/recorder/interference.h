/* Notices when the conditions of a recording have spoilt its compute times. Both are for the main thread. */
#ifndef DPERF_RUNTIME_RECORDER_INTERFERENCE_H
#define DPERF_RUNTIME_RECORDER_INTERFERENCE_H

void dperf_interference_start(void);

/* A warning about the time since the start, or NULL. */
const char *dperf_interference_warning(void);

#endif

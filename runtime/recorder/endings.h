/* Saves what a rank has recorded when it ends early, and leaves the manner of its ending as it was. */
#ifndef DPERF_RUNTIME_RECORDER_ENDINGS_H
#define DPERF_RUNTIME_RECORDER_ENDINGS_H

/* Catches the signals that would end the process. Those that the program handles itself are left to it. */
void dperf_endings_watch(void);

#endif

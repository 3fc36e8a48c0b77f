/* Notice of the process's exit, by whichever function. */
#ifndef DPERF_RUNTIME_NATIVE_EXITS_H
#define DPERF_RUNTIME_NATIVE_EXITS_H

typedef void dperf_exit_handler(int status);

/* The handler runs after those that the program registers from now on, and may run more than once. */
void dperf_exits_watch(dperf_exit_handler *handler);

#endif

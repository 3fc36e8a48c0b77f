/* Child processes, started without a shell. */
#ifndef DPERF_COMMON_BASE_PROCESS_H
#define DPERF_COMMON_BASE_PROCESS_H

#include "common/base/bytes.h"

#include <sys/types.h>

/* Starts argv[0] from PATH. Its stdout and stderr go to the named files, or to ours where a name is NULL.
 * Returns -1 on failure. */
pid_t dperf_spawn(char *const *argv, const char *stdout_path, const char *stderr_path, dperf_error *error);

/* Waits for a child and returns its status as a shell would: 128 + N after signal N. */
int dperf_wait(pid_t child);

/* Runs a command to its end and appends its stdout to `output`; its stderr is dropped. Returns its status, or -1
 * when it could not start. */
int dperf_capture(char *const *argv, dperf_bytes *output, dperf_error *error);

/* Forks a helper that is not our child, hears no signal meant for our group, and has none of our files open. Gives each
 * side its end of a socket for whole messages, or -1. */
int dperf_fork_detached(bool *is_helper);

#endif

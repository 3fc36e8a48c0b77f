/* This process's status file, from which `dperf record` learns how it ended. */
#ifndef DPERF_RUNTIME_RECORDER_STATUS_H
#define DPERF_RUNTIME_RECORDER_STATUS_H

#include "common/base/error.h"
#include "common/protocol/protocol.h"

#include <signal.h>

/* Under a limit on the size of files, a write of ours must fail rather than kill the program. Returns the action to
 * restore for SIGXFSZ afterwards. */
struct sigaction dperf_ignore_file_limit(void);

/* Claims the rank. False when another process of this run has done so before. A program without MPI has no
 * `mpi_library`, and claims the rank anew each time that it execs. */
bool dperf_status_open(const char *run_folder, uint32_t rank, const char *mpi_library);

/* Allocates nothing, so it serves in a signal handler. A failure that cannot be stored goes to stderr. */
void dperf_status_set(dperf_rank_state state, int exit_status, const char *format, ...) DPERF_PRINTF(3);

/* Says why this process cannot be recorded, which fails the whole recording. */
void dperf_status_refuse(const char *run_folder, const char *format, ...) DPERF_PRINTF(2);

#endif

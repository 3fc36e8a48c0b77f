/* How ranks end, and with them the process. SMPI's own status says nothing: it is 0 after a deadlock or MPI_Abort. */
#ifndef DPERF_RUNTIME_SMPI_ENDINGS_H
#define DPERF_RUNTIME_SMPI_ENDINGS_H

#include "common/base/error.h"

/* Rank 0 calls these: the first before any rank runs. The other ranks run during the second. */
void dperf_run_watch(void);
void dperf_run_watch_for_deadlock(void);

/* Ends a run that cannot begin. */
_Noreturn void dperf_run_refuse(const char *format, ...) DPERF_PRINTF(1);
/* Saves what each rank has recorded, as incomplete. The text follows "rank N", for the current rank. */
_Noreturn void dperf_run_fail(int exit_status, const char *format, ...) DPERF_PRINTF(2);

/* Fails if the process is about to take more memory than the machine has. Cheap unless it has grown. */
void dperf_run_check_memory(double peak_bytes);

/* Returns when every rank has called it. */
void dperf_await_all_ranks(void);

/* As exit, for the current rank alone. */
_Noreturn void dperf_rank_exit(int status);

#endif

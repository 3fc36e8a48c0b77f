/* The command that starts the ranks, and where they will run. */
#ifndef DPERF_RUNTIME_SESSION_LAUNCHER_H
#define DPERF_RUNTIME_SESSION_LAUNCHER_H

#include "runtime/session/mpis.h"

#include <stdint.h>

/* Whether a batch system has given this process its nodes. */
bool dperf_in_batch_job(void);

/* Whether all ranks will be descendants of this process, on this host. No words stand for the default launcher. */
bool dperf_launcher_is_local(const dperf_strings *launcher);

/* Adds srun inside a Slurm job if it can start this MPI's programs, and else the mpiexec of that MPI. `library` is the
 * program's own, or NULL. */
bool dperf_add_default_launcher(const dperf_mpi *mpi, const char *library, bool may_use_srun, dperf_strings *words,
                                dperf_error *error);

/* Adds NAME=VALUE for the variables that a launcher gets unless the user has set them. */
void dperf_add_launcher_defaults(const dperf_mpi *mpi, const dperf_strings *launcher, uint32_t ranks,
                                 dperf_strings *defaults);

#endif

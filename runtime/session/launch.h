/* The command line and environment that start a program's ranks with the runtime in them. */
#ifndef DPERF_RUNTIME_SESSION_LAUNCH_H
#define DPERF_RUNTIME_SESSION_LAUNCH_H

#include "runtime/session/job.h"
#include "runtime/session/target.h"

#include <stdint.h>

typedef struct {
    const dperf_mpi *mpi;
    const char *mpi_library; /* the path of the program's own, or NULL */
    dperf_strings launcher;  /* the user's words, or none */
    uint32_t ranks;          /* 0 leaves it to the launcher */
    dperf_strings settings;  /* NAME=VALUE for the ranks */
    const char *run_folder;
    char *const *program;
} dperf_launch;

/* Whether a batch system has given this process its nodes. */
bool dperf_in_batch_job(void);

/* Whether all ranks are sure to be descendants of this process, on this host. */
bool dperf_launcher_is_local(const dperf_strings *launcher);
bool dperf_launch_is_local(const dperf_launch *launch);

/* Fills in the job's words and environment. */
bool dperf_launch_command(const dperf_launch *launch, dperf_job *job, dperf_error *error);
/* The words up to the program, for a launch with a launcher, and NAME=VALUE for variables that it gets unless the user
 * has set them. */
bool dperf_launcher_command(const dperf_launch *launch, dperf_strings *words, dperf_strings *defaults,
                            dperf_error *error);

#endif

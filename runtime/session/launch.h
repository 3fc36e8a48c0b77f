/* The command line and environment that start a program's ranks with the runtime in them. */
#ifndef DPERF_RUNTIME_SESSION_LAUNCH_H
#define DPERF_RUNTIME_SESSION_LAUNCH_H

#include "runtime/session/job.h"
#include "runtime/session/launcher.h"

typedef struct {
    const dperf_mpi *mpi;
    const char *mpi_library; /* the path of the program's own, or NULL */
    dperf_strings launcher;  /* the user's words, or none */
    bool is_job;             /* the command starts its ranks itself, with that launcher */
    uint32_t ranks;          /* of the first program; 0 leaves it to the launcher */
    dperf_strings settings;  /* NAME=VALUE for the ranks */
    const char *run_folder;
    char *const *program;
} dperf_launch;

/* Whether all ranks will be descendants of this process, on this host. */
bool dperf_launch_is_local(const dperf_launch *launch);

/* As for mpiexec, `./ocean : -n 1 ./air` couples programs. Gives whether the command does, and the ranks of all but the
 * first program, or 0 if any of them leaves that open. */
bool dperf_is_coupled(char *const *command, uint32_t *further_ranks);

/* Fills in the job's words and environment. */
bool dperf_launch_command(const dperf_launch *launch, dperf_job *job, dperf_error *error);
/* The words up to the program, for a launch with a launcher, and NAME=VALUE for variables that it gets unless the user
 * has set them. */
bool dperf_launcher_command(const dperf_launch *launch, dperf_strings *words, dperf_strings *defaults,
                            dperf_error *error);

#endif

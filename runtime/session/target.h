/* What kind of program a command line runs: with which MPI, if any. */
#ifndef DPERF_RUNTIME_SESSION_TARGET_H
#define DPERF_RUNTIME_SESSION_TARGET_H

#include "runtime/session/mpis.h"
#include "runtime/session/scripts.h"

typedef struct {
    char *program;           /* the path of the command's first word, or of the binary behind libtool's script */
    char *binary;            /* the MPI program that it is or that it names, or else the same */
    const dperf_mpi *mpi;    /* that `binary` links, or NULL */
    char *mpi_library;       /* its path, or NULL if a script has yet to make it known */
    bool is_front_end;       /* a script or an interpreter */
    bool may_start_more;     /* that, or a program that starts or loads others */
    dperf_script_launch job; /* the launcher that it is, or that it calls */
} dperf_target;

/* Fails for a command that cannot be run or cannot be preloaded into. */
bool dperf_target_inspect(char *const *command, dperf_target *target, dperf_error *error);
void dperf_target_free(dperf_target *target);

#endif

/* What kind of program a command line runs: with which MPI, if any. */
#ifndef DPERF_RUNTIME_SESSION_TARGET_H
#define DPERF_RUNTIME_SESSION_TARGET_H

#include "common/base/memory.h"

typedef struct {
    const char *name; /* as in --mpi, and in the file name of its runtime */
    const char *title;
} dperf_mpi;

extern const dperf_mpi dperf_open_mpi, dperf_mpich, dperf_smpi, dperf_no_mpi;

/* NULL for an unknown name. */
const dperf_mpi *dperf_mpi_named(const char *name);

/* The MPI that a launcher on PATH belongs to, or NULL. */
const dperf_mpi *dperf_mpi_of_launcher(const char *launcher);

typedef struct {
    char *program;        /* the path of the command's first word */
    char *binary;         /* the MPI program that it is or that it names, or else the same */
    const dperf_mpi *mpi; /* that `binary` links, or NULL */
    char *mpi_library;    /* its path */
    bool is_front_end;    /* a script or an interpreter */
    bool may_start_more;  /* that, or a program that starts or loads others */
} dperf_target;

/* Fails for a command that cannot be run or cannot be preloaded into. */
bool dperf_target_inspect(char *const *command, dperf_target *target, dperf_error *error);
void dperf_target_free(dperf_target *target);

#endif

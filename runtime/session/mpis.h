/* The families of MPI, and how to know one by its library or its launcher. The members of a family share an interface,
 * so one runtime records them all. */
#ifndef DPERF_RUNTIME_SESSION_MPIS_H
#define DPERF_RUNTIME_SESSION_MPIS_H

#include "common/base/memory.h"

typedef struct {
    const char *name; /* as in --mpi, and in the file name of its runtime */
    const char *title;
} dperf_mpi;

extern const dperf_mpi dperf_open_mpi, dperf_mpich, dperf_other_mpi, dperf_smpi, dperf_no_mpi;

/* NULL for an unknown name. */
const dperf_mpi *dperf_mpi_named(const char *name);

/* The MPI that a launcher on PATH belongs to, or NULL. */
const dperf_mpi *dperf_mpi_of_launcher(const char *launcher);

/* NULL unless the library is an MPI itself, rather than a binding or a tool. */
const dperf_mpi *dperf_mpi_of_library(const char *path);

/* Whether a command of this name starts the ranks of an MPI program. */
bool dperf_is_launcher(const char *command);

/* Where `dperf add-mpi` puts the runtime for an MPI. `library` is its path, or NULL. */
char *dperf_added_runtime(const dperf_mpi *mpi, const char *library);

/* The runtime to preload: that one, or else the installation's. */
char *dperf_find_runtime(const dperf_mpi *mpi, const char *library, dperf_error *error);

/* `patterns` ends with NULL. */
bool dperf_matches_any(const char *name, const char *const *patterns);
#define DPERF_MATCHES(name, ...) dperf_matches_any(name, (const char *const[]){__VA_ARGS__, NULL})

#endif

/* Keeps the user's files from a threshold run's wrong numbers. The C library's functions are guarded by themselves,
 * except inside MPI, which also makes files of its own. */
#ifndef DPERF_RUNTIME_GUARD_FILE_GUARD_H
#define DPERF_RUNTIME_GUARD_FILE_GUARD_H

#include <stdbool.h>

/* Before MPI-IO changes or deletes a file. Gives the name to pass on: one that fails if the file is not safe. */
const char *dperf_guard_mpi_file(const char *name, bool needs_content);

#endif

/* All that an MPI declares. The build searches this for the calls to wrap. */
#ifndef DPERF_RUNTIME_MPI_DECLARATIONS_H
#define DPERF_RUNTIME_MPI_DECLARATIONS_H

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#endif

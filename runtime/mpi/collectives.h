/* Describing collectives, without touching an argument that MPI says to ignore. */
#ifndef DPERF_RUNTIME_MPI_COLLECTIVES_H
#define DPERF_RUNTIME_MPI_COLLECTIVES_H

#include "runtime/mpi/handles.h"

/* One side of a collective, as the program gave it. */
typedef struct {
    const void *address;
    MPI_Count count; /* for every rank, unless one of the next two lists is given */
    const int *counts;
    const MPI_Count *large_counts;
    MPI_Datatype type; /* for every rank, unless `types` is given */
    const MPI_Datatype *types;
} dperf_buffer;

/* `root` is ignored by collectives that have none. Those with one count and type give it for both sides. */
void dperf_describe_collective(dperf_frame *frame, MPI_Comm handle, int root, const dperf_buffer *send,
                               const dperf_buffer *receive);

#endif

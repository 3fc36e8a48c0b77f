/* The libraries' decision tables, for one level of a collective. */
#ifndef DPERF_PREDICTOR_REPLAY_MPI_CHOICES_H
#define DPERF_PREDICTOR_REPLAY_MPI_CHOICES_H

#include "common/trace/events/calls.h"

/* What each means depends on the kind of call: see schedule.c. */
typedef enum {
    DPERF_BY_DOUBLING,
    DPERF_BY_HALVING,
    DPERF_BY_BUTTERFLY,
    DPERF_BY_RABENSEIFNER,
    DPERF_BY_RING,
    DPERF_BY_NEIGHBOURS,
    DPERF_BY_BRUCK,
    DPERF_BY_PAIRS,
    DPERF_BY_BATCHES,
    DPERF_BY_LINEAR,
    DPERF_BY_BINOMIAL,
    DPERF_BY_KNOMIAL,
    DPERF_BY_BINARY,
    DPERF_BY_CHAIN,
    DPERF_BY_SEGMENTS,
    DPERF_BY_SCATTER_DOUBLING,
    DPERF_BY_SCATTER_RING,
    DPERF_BY_ROOT /* up to one rank and down again, by the library's own two calls */
} dperf_algorithm;

typedef struct {
    dperf_call_kind kind;
    uint32_t ranks;
    double bytes; /* of one rank's block */
    bool is_uneven;
    bool is_nonblocking;
} dperf_choice;

dperf_algorithm dperf_open_mpi_algorithm(const dperf_choice *call);
dperf_algorithm dperf_mpich_algorithm(const dperf_choice *call);

#endif

/* The algorithm that an MPI library chooses for a collective, by its size, its ranks and their nodes. */
#ifndef DPERF_PREDICTOR_REPLAY_MPI_SCHEDULE_H
#define DPERF_PREDICTOR_REPLAY_MPI_SCHEDULE_H

#include "predictor/platform/messaging.h"
#include "predictor/replay/mpi/patterns.h"

enum {
    DPERF_MOST_STAGES = 8
};

/* Stages follow each other. */
typedef struct {
    dperf_stage stages[DPERF_MOST_STAGES];
    uint32_t count;
} dperf_schedule;

dperf_schedule dperf_choose_schedule(dperf_library library, const dperf_collective *call);

#endif

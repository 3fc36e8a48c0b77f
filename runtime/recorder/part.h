/* The rank's part of the trace: its steps so far, what else is known of it, and saving both in the run folder. */
#ifndef DPERF_RUNTIME_RECORDER_PART_H
#define DPERF_RUNTIME_RECORDER_PART_H

#include "common/trace/events/event.h"
#include "common/trace/store/metadata.h"

typedef struct {
    const char *run_folder;
    uint32_t rank;
    uint32_t ranks;
    uint32_t host_ranks;
    uint32_t usable_cores; /* that the host's ranks have between them; 0 where that is not known */
    bool cores_are_shared;
    bool calls_may_overlap; /* MPI_THREAD_MULTIPLE */
    const char *mpi_library;
    void (*failing_poll)(void); /* makes one through its wrapper, to be timed; NULL without MPI */
} dperf_rank_setup;

/* What is saved with the steps. Others add sites, regions and warnings. */
extern dperf_rank_info dperf_part_info;

void dperf_part_open(const dperf_rank_setup *setup);
uint32_t dperf_part_rank(void);

/* Now and then this also saves the steps so far, for a rank that is killed without notice. */
void dperf_part_append(const dperf_step *step, uint64_t now_ns);

/* Adds a warning for every prediction, unless it is there already. */
void dperf_part_warn(const char *warning);

/* Saves for the last time. `complete` says that the rank reached its end. */
bool dperf_part_close(bool complete, dperf_error *error);

#endif

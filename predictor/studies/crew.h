/* Running a sweep on many cores, and on the processes that mpirun or srun has started. */
#ifndef DPERF_PREDICTOR_STUDIES_CREW_H
#define DPERF_PREDICTOR_STUDIES_CREW_H

#include "predictor/studies/sweep.h"

/* Member 0 leads, and gets the result. The others only help. */
typedef struct {
    uint32_t member;
    uint32_t members;
    uint32_t jobs;  /* points that this member predicts at once */
    char *journal;  /* the folder's path, once the crew has gathered */
    size_t resumed; /* points that it held then */
} dperf_crew;

/* As the launcher's environment has it, with a job each; without a launcher, one member with a job for each core. */
dperf_crew dperf_crew_from_environment(void);

/* Makes or finds the journal, in `parent`. When that is NULL it is the working folder, or else $TMPDIR. */
bool dperf_crew_gather(dperf_crew *crew, const dperf_sweep *sweep, const char *parent, dperf_error *error);

/* For the others than the leader. False when the journal does not come into view. */
bool dperf_crew_help(const dperf_crew *crew, const dperf_sweep *sweep);

/* For the leader, which frees each point and the array. */
dperf_point *dperf_crew_run(const dperf_crew *crew, const dperf_sweep *sweep);

/* The leader removes the journal, unless it is to be kept. */
void dperf_crew_disband(dperf_crew *crew, bool keeps_journal);

#endif

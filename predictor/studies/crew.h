/* Predicting the points of a study on many cores, and on the processes that mpirun or srun has started. */
#ifndef DPERF_PREDICTOR_STUDIES_CREW_H
#define DPERF_PREDICTOR_STUDIES_CREW_H

#include "predictor/studies/journal.h"

/* Member 0 leads, and gets the result. The others only help. */
typedef struct {
    uint32_t member;
    uint32_t members;
    uint32_t jobs; /* points that this member predicts at once */
    char *journal; /* the folder's path, once the crew has gathered */
    int gate;      /* a file that the leader locks, or -1 */
} dperf_crew;

/* As the launcher's environment has it, with a job each; without a launcher, one member with a job for each core. */
dperf_crew dperf_crew_from_environment(void);

/* Makes or finds the journal, in `parent`. When that is NULL it is the working folder, or else $TMPDIR. */
bool dperf_crew_gather(dperf_crew *crew, const dperf_batch *batch, const char *parent, dperf_error *error);

/* For a leader that has work to do before the points can be predicted. It closes the gate, which fails if another
 * leader has this journal, and opens it when it is ready. The others wait there, for as long as it lives. */
bool dperf_crew_close_gate(dperf_crew *crew, dperf_error *error);
void dperf_crew_open_gate(const dperf_crew *crew);
void dperf_crew_wait_at_gate(const dperf_crew *crew);

/* Makes this process forget the launcher that started it, so that it can start ranks of its own on its node. */
void dperf_crew_forget_launcher(void);

/* For the others than the leader. False when the journal does not come into view. */
bool dperf_crew_help(const dperf_crew *crew, const dperf_batch *batch);

/* For the leader, which frees each point and the array. */
dperf_point *dperf_crew_run(const dperf_crew *crew, const dperf_batch *batch);

/* The leader removes the journal, unless it is to be kept. */
void dperf_crew_disband(dperf_crew *crew, bool keeps_journal);

#endif

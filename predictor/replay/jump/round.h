/* A model of one round of a loop, learnt from the replay: which calls wait for which, and the least that each took
 * beyond that. It knows nothing of contention, but it carries noise in compute through a round's synchronisations just
 * as the replay would, at a small fraction of the cost. */
#ifndef DPERF_PREDICTOR_REPLAY_JUMP_ROUND_H
#define DPERF_PREDICTOR_REPLAY_JUMP_ROUND_H

#include "predictor/replay/jump/loops.h"
#include "predictor/replay/jump/observation.h"

typedef struct dperf_round_model dperf_round_model;

/* `parts` must outlive the model. The learning round gives the dependencies; it and its neighbours must be simulated in
 * a row. */
dperf_round_model *dperf_round_model_new(const dperf_loop_part *parts, uint32_t ranks, uint32_t learning_round);

/* Takes the steps of the loop in the order of their ends. */
void dperf_round_model_learn(dperf_round_model *model, const dperf_observation *seen);

/* Whether the ranks wait for each other in a collective in every round. */
bool dperf_round_model_lines_up(const dperf_round_model *model);

/* The clocks of all ranks in a run of the model. */
typedef struct dperf_model_run dperf_model_run;

dperf_model_run *dperf_model_run_new(const dperf_round_model *model, const double *clocks);
void dperf_model_run_free(dperf_model_run *run);

/* `compute` has the seconds before each step of the round, rank after rank. Returns by how much the latest clock
 * advanced. */
double dperf_model_run_round(dperf_model_run *run, const double *compute);

/* How far a rank is ahead of the latest. */
double dperf_model_run_lead(const dperf_model_run *run, uint32_t rank);

#endif

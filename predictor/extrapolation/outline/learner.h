/* Learning one value of an outline from all the times that the recordings show it. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_LEARNER_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_LEARNER_H

#include "predictor/extrapolation/formulas/vocabulary.h"
#include "predictor/extrapolation/outline/outline.h"

/* What a history adds to the length of an outline: any formula is to be preferred. */
#define DPERF_HISTORY_BITS 4000.0

/* Some steps of one rank: its whole run, or what it did of one round of a loop. */
typedef struct dperf_stretch {
    const struct dperf_stretch *outer; /* the round of the loop further out */
    uint32_t run;
    uint32_t rank;
    uint32_t begin; /* in the recording's steps */
    uint32_t end;
    uint32_t index;
    uint32_t rounds;
} dperf_stretch;

typedef DPERF_ARRAY(dperf_stretch) dperf_stretches;

/* The value of a call's argument at the first step of a stretch, or else one of the stretch as a whole. */
typedef struct {
    const dperf_stretch *stretch;
    int64_t value;
    int32_t peer;
    uint32_t item;
    uint32_t items; /* of the list; 0 for a single value */
} dperf_sample;

typedef DPERF_ARRAY(dperf_sample) dperf_samples;

/* Why an outline could not be learnt. Of several tries, it tells of the one that came furthest. */
typedef struct {
    uint32_t site;
    const char *what; /* such as "the partner of"; NULL while there is none */
    size_t progress;
} dperf_obstacle;

typedef struct {
    const dperf_trace_study *study;
    dperf_expressions *pool;
    dperf_run_set runs;
    dperf_likeness likeness;
    dperf_grid grid;
    dperf_situation situations[DPERF_MOST_RECORDINGS]; /* of each run */
    uint32_t depth;                                    /* of the loops around what is being learnt */
    dperf_variables settled;                           /* as an inquiry's */
    bool is_thorough;                                  /* it seeks long formulas too, and falls back on histories */
    size_t calls_learnt;
    dperf_obstacle obstacle;
    uint64_t effort;
    uint64_t most_effort;
} dperf_learner;

/* Sets the situations, and what is settled. False when a run does not fill the grid. */
bool dperf_learner_use_grid(dperf_learner *learner, const dperf_grid *grid);
/* The search for an outline is bounded by a count of its work, so that it ends the same way on every machine. */
bool dperf_learner_is_spent(const dperf_learner *learner);
void dperf_learner_note(dperf_learner *learner, uint32_t site, const char *what);

/* Each rank's whole run. The caller frees the items. */
dperf_stretches dperf_whole_runs(const dperf_learner *learner);

static inline const dperf_recorded_step *dperf_stretch_steps(const dperf_learner *learner, const dperf_stretch *stretch)
{
    return learner->study->recordings.items[stretch->run].steps.items;
}

static inline uint32_t dperf_stretch_site(const dperf_learner *learner, const dperf_stretch *stretch, uint32_t step)
{
    return dperf_like_site(learner->study, learner->likeness, dperf_stretch_steps(learner, stretch)[step].site);
}

typedef struct {
    dperf_role role;
    dperf_rank_axis axis;
    dperf_variables known; /* beyond those of the run, the rank and the loops */
    double most_bits;
} dperf_lesson;

/* Gives no formula when none fits. There is at least one sample. */
dperf_formula dperf_learn(dperf_learner *learner, const dperf_lesson *lesson, const dperf_samples *samples);

/* The same for the samples of one round on all ranks. */
uint64_t dperf_round_key(const dperf_learner *learner, const dperf_sample *sample);
bool dperf_ranks_agree(const dperf_learner *learner, const dperf_samples *samples);

/* NULL when the mean of the values follows no curve either. */
dperf_history *dperf_learn_history(const dperf_learner *learner, const dperf_samples *samples);

#endif

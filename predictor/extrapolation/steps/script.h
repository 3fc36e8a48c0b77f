/* A long run, told in pieces of a recorded one: each passage is some of its steps, and how often they come. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_SCRIPT_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_SCRIPT_H

#include "predictor/extrapolation/steps/future.h"

enum {
    DPERF_PASSAGE_LEVELS = 33
};

typedef struct {
    dperf_course_piece model; /* has the calls of every round */
    bool is_in_loop;
    DPERF_ARRAY(dperf_course_piece) samples; /* whose times the rounds have; at least one */
    /* The rounds fall into levels, in each of which a rank's compute is some factor of its mean in the samples. */
    uint32_t level_count;
    uint64_t level_ends[DPERF_PASSAGE_LEVELS];
    double *factors;   /* by rank, then level */
    double byte_error; /* relative standard error of its sizes */
} dperf_passage;

/* Making one changes the sizes in its course to those that the long run has on average. */
typedef struct {
    dperf_course *course;
    dperf_run_loops loops;
    DPERF_ARRAY(dperf_passage) passages;
    double memory_factor; /* on each rank's data, for a problem of another size; 0 for the same */
    bool is_sorted;       /* the turns of some loop are sorted by kind, and not in their order */
} dperf_script;

/* Lays out the run with a future for each loop. It will be predicted on `copies` times its ranks, which decides whether
 * its turns can stay in their order. */
void dperf_write_script(dperf_script *script, const dperf_future *futures, double copies);
void dperf_script_free(dperf_script *script);

static inline uint64_t dperf_passage_rounds(const dperf_passage *passage)
{
    return passage->level_ends[passage->level_count - 1];
}

/* The mean compute of a rank in the samples, and its sum over all rounds. */
double dperf_sampled_ns(const dperf_course *course, const dperf_passage *passage, uint32_t rank);
double dperf_passage_ns(const dperf_course *course, const dperf_passage *passage, uint32_t rank);
dperf_load dperf_passage_load(const dperf_course *course, const dperf_passage *passage);
dperf_load dperf_script_load(const dperf_script *script);

#endif

/* How a program's sizes, compute and repeats change with its ranks and its parameters, where no formula gives them. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COPYING_PROPORTIONS_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COPYING_PROPORTIONS_H

#include "predictor/extrapolation/copying/lattice.h"
#include "predictor/extrapolation/formulas/curve.h"
#include "predictor/extrapolation/steps/script.h"
#include "predictor/extrapolation/study.h"

/* What is timed apart. A rank's first visit to a site counts as set-up. */
enum {
    DPERF_PART_SET_UP,
    DPERF_PART_LOOPS,
    DPERF_PART_OF_FIRST_RANK, /* added to those */
    DPERF_PARTS = 2 * DPERF_PART_OF_FIRST_RANK
};

/* The messages of one site that cross a face, an edge or a corner, or the blocks of a collective. */
typedef struct {
    double count;
    double bytes;
    double even_bytes; /* as they would be on a grid with equal extents */
} dperf_size_class;

/* A recording, as it was made. */
typedef struct {
    const dperf_recording *recording;
    dperf_course course;
    bool has_lattice;
    dperf_lattice lattice;
    dperf_map class_numbers;
    DPERF_ARRAY(dperf_size_class) classes;
    uint8_t *parts;         /* of each step */
    double ns[DPERF_PARTS]; /* of a rank */
    double repeats;         /* some measure of how often its loops turn; 0 if there is none */
    dperf_load load;
} dperf_specimen;

/* The lattice, if any, is set. */
void dperf_measure_specimen(dperf_specimen *specimen, const dperf_map *looped, bool ranks_vary);
void dperf_specimen_free(dperf_specimen *specimen);

typedef struct {
    const dperf_trace_study *study;
    const dperf_specimen *specimens; /* one for each recording */
    dperf_run_set runs;              /* that may be used */
    const dperf_specimen *lender;
    const dperf_setting *setting;
    const dperf_lattice *lattice; /* there, or NULL with the lender's ranks */
} dperf_aim;

typedef struct {
    dperf_curve loop_compute;
    double repeats; /* a factor */
    /* Relative standard errors. */
    double compute_error;
    double byte_error;
    double repeat_error;
    bool guesses_shape; /* of a rank's part of the problem */
} dperf_proportions;

/* By how much the loops turn more often than the lender's. Gives the error too, unless that is NULL. */
double dperf_repeat_factor(const dperf_aim *aim, double *error);

/* Changes the lender's script to suit the aim. */
dperf_proportions dperf_apply_proportions(const dperf_aim *aim, dperf_script *script);

#endif

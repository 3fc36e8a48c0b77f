/* Finding the outline of a study: the shortest one, over the grids that the ranks may form and the ways to tell call
 * sites apart. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ALIGNMENT_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_ALIGNMENT_H

#include "predictor/extrapolation/outline/outline.h"

/* From all recordings. Unless it is thorough, it gives up within a second, and takes only brief and exact formulas. The
 * error says where they stop following any pattern. Free the outline's body. */
bool dperf_find_outline(const dperf_trace_study *study, bool is_thorough, dperf_expressions *pool,
                        dperf_outline *outline, dperf_error *error);

/* Learns it anew from the runs, with the grid and the likeness of `like`. */
bool dperf_relearn_outline(const dperf_outline *like, dperf_run_set runs, dperf_expressions *pool,
                           dperf_outline *outline, dperf_error *error);

/* Whether the recordings allow a grid that differs from the outline's in the target; if so, gives its shape. */
bool dperf_find_rival_shape(const dperf_outline *outline, dperf_shape *shape);

#endif

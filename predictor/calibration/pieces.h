/* Fitting a time to a size, with a straight line for each range of sizes. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PIECES_H
#define DPERF_PREDICTOR_CALIBRATION_PIECES_H

#include "common/base/memory.h"

typedef struct {
    double size;
    double seconds;
    double scale; /* errors count relative to this time */
} dperf_fit_point;

/* In rising order of size. */
typedef DPERF_ARRAY(dperf_fit_point) dperf_fit_points;

typedef struct {
    double above; /* the piece holds for larger sizes, up to those of the next */
    double intercept;
    double slope;
} dperf_piece;

typedef DPERF_ARRAY(dperf_piece) dperf_pieces;

typedef struct {
    double least_intercept;
    double most_intercept;
    double usual_intercept; /* where the points leave it open */
    double least_slope;
} dperf_line_bounds;

/* The least-squares line within the bounds. There is at least one point. */
dperf_piece dperf_fit_line(const dperf_fit_point *points, size_t count, const dperf_line_bounds *bounds);

/* Appends the pieces that fit best, where each must repay its place with a closer fit than `noise`, a relative error.
 * The first holds from `above`. */
void dperf_fit_pieces(const dperf_fit_points *points, const dperf_line_bounds *bounds, double noise, double above,
                      dperf_pieces *pieces);

/* The piece that holds for a size; all zero without any. */
dperf_piece dperf_piece_for(const dperf_pieces *pieces, double size);
double dperf_pieces_at(const dperf_pieces *pieces, double size);

#endif

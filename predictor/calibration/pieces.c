#include "predictor/calibration/pieces.h"

#include <math.h>

/* In variances of the noise, for a piece's two figures and its boundary. */
static const double cost_of_a_piece = 6;

dperf_piece dperf_fit_line(const dperf_fit_point *points, size_t count, const dperf_line_bounds *bounds)
{
    double w = 0, x = 0, y = 0, xx = 0, xy = 0; /* weighted sums */
    for (const dperf_fit_point *point = points; point != points + count; point++) {
        const double weight = 1 / (point->scale * point->scale);
        w += weight;
        x += weight * point->size;
        y += weight * point->seconds;
        xx += weight * point->size * point->size;
        xy += weight * point->size * point->seconds;
    }
    const double determinant = w * xx - x * x;
    const bool is_open = determinant <= 1e-3 * w * xx; /* the sizes are all but equal */
    dperf_piece line = {.intercept = is_open ? bounds->usual_intercept : (xx * y - x * xy) / determinant};
    line.intercept = fmin(fmax(line.intercept, bounds->least_intercept), bounds->most_intercept);
    line.slope = xx > 0 ? (xy - line.intercept * x) / xx : 0;
    if (line.slope <= bounds->least_slope) {
        line.slope = bounds->least_slope;
        line.intercept = fmin(fmax((y - line.slope * x) / w, bounds->least_intercept), bounds->most_intercept);
    }
    return line;
}

static double squared_errors(const dperf_fit_point *points, size_t count, dperf_piece line)
{
    double sum = 0;
    for (const dperf_fit_point *point = points; point != points + count; point++) {
        sum += pow((line.intercept + line.slope * point->size - point->seconds) / point->scale, 2);
    }
    return sum;
}

void dperf_fit_pieces(const dperf_fit_points *points, const dperf_line_bounds *bounds, double noise, double above,
                      dperf_pieces *pieces)
{
    /* For the points from each on: the cost of their best fit, and where its first piece ends. */
    struct {
        double cost;
        size_t end;
    } *const best = dperf_alloc(points->count + 1, sizeof *best);
    for (size_t first = points->count; first-- > 0;) {
        const dperf_fit_point *const from = points->items + first;
        for (size_t end = first + 1; end <= points->count; end++) {
            const double cost = squared_errors(from, end - first, dperf_fit_line(from, end - first, bounds)) +
                                cost_of_a_piece * noise * noise + best[end].cost;
            if (!best[first].end || cost < best[first].cost) {
                best[first].cost = cost;
                best[first].end = end;
            }
        }
    }
    for (size_t first = 0; first < points->count; first = best[first].end) {
        const dperf_fit_point *const from = points->items + first;
        dperf_piece piece = dperf_fit_line(from, best[first].end - first, bounds);
        piece.above = first == 0 ? above : floor(sqrt(from[-1].size * from->size));
        DPERF_PUSH(*pieces, piece);
    }
    free(best);
}

dperf_piece dperf_piece_for(const dperf_pieces *pieces, double size)
{
    dperf_piece found = {0};
    DPERF_EACH (piece, *pieces) {
        found = piece == pieces->items || size > piece->above ? *piece : found;
    }
    return found;
}

double dperf_pieces_at(const dperf_pieces *pieces, double size)
{
    const dperf_piece piece = dperf_piece_for(pieces, size);
    return piece.intercept + piece.slope * size;
}

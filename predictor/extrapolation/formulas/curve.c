#include "predictor/extrapolation/formulas/curve.h"

#include "common/base/bytes.h"

#include <math.h>
#include <string.h>

/* Surprises are in nats: how much better a term must predict the points than the most usual one. In the ranks they
 * are those of a rank's total over the run: work is mostly shared out, or else the same on any number of ranks. */
static const struct {
    int sixths;
    double in_ranks;
    double in_parameter;
} powers[] = {{0, 1, 0},   {-6, 0, 3},  {6, 3, 1},    {12, 8, 1.2}, {18, 11, 1.5}, {-3, 3.5, 5},
              {-12, 7, 4}, {-9, 8, 7},  {-4, 4.5, 7}, {-2, 5.5, 7}, {3, 4, 4.5},   {9, 8, 5},
              {2, 6, 6},   {4, 7, 5.5}, {24, 13, 5},  {15, 11, 7},  {-18, 10, 5}};
static const double ODD_POWER_SURPRISE = 10;
static const double FIXED_COST_SURPRISE = 3.5;
static const double LEVELLING_SURPRISE = 3; /* of a cost that falls to a floor, as when data comes to fit a cache */
static const double log_surprises[] = {0, 4, 7};
static const double BASE_SURPRISE = 2.5;
/* A rim is the rule where the ranks share out a size, and one guess among others where only the size varies. */
static const double SHARED_RIM_SURPRISE = 2.5;
static const double LONE_RIM_SURPRISE = 4;
static const double DISPROPORTION_SURPRISE = 4;
static const double CLOSE_PRECEDENT_SURPRISE = -2.5;
static const double PRECEDENT_SURPRISE = 0.8;
/* The points' own errors count as this many observations of the noise, which the residuals may overrule. */
static const double NOISE_BELIEF = 3;
static const double USUAL_SURPRISE = 2;
static const double OUTLIER_SURPRISE = 2.5;
static const double LEAST_NOISY = 0.05; /* a point with less error was counted, not timed */
static const double WEIGHT_REACH = 0.7;

enum {
    TERM_CHOICES = DPERF_COUNT(powers) * DPERF_COUNT(log_surprises),
    MOST_DIMENSIONS = 3
};

static double term_at(const dperf_curve *curve, const dperf_design *design, const dperf_setting *setting)
{
    double term = 1;
    for (uint32_t i = 0; i < design->free_count; i++) {
        const double value = setting->values[design->free[i]];
        term *= curve->sixths[i] ? pow(value, curve->sixths[i] / 6.0) : 1;
        term *= curve->logs[i] ? pow(log2(fmax(2, value)), curve->logs[i]) : 1;
    }
    return curve->dimensions ? pow(pow(term, 1.0 / curve->dimensions) + curve->rim, curve->dimensions) : term;
}

double dperf_curve_at(const dperf_curve *curve, const dperf_design *design, const dperf_setting *setting)
{
    return curve->base + curve->factor * term_at(curve, design, setting);
}

typedef struct {
    const dperf_curve_data *data;
    double values[DPERF_MOST_RECORDINGS]; /* as if all had met the same contention */
    double weights[DPERF_MOST_RECORDINGS];
    double near_weights[DPERF_MOST_RECORDINGS];
    double terms[DPERF_MOST_RECORDINGS]; /* of the candidate */
    dperf_curve best;
    double best_score;
    /* Over all candidates, by their likelihood, of the logarithm at the aim. */
    double mass, sum, squares;
} contest;

typedef struct {
    double base;
    double factor;
} line;

/* Least squares of the relative error, without the point `left_out`. */
static line fit_line(const contest *self, const double *weights, bool has_base, size_t left_out)
{
    double total = 0, logs = 0, uu = 0, uv = 0, vv = 0, u1 = 0, v1 = 0;
    for (size_t i = 0; i < self->data->count; i++) {
        const double weight = i == left_out ? 0 : weights[i];
        const double u = 1 / self->values[i];
        const double v = self->terms[i] * u;
        total += weight;
        logs += has_base ? 0 : weight * log(v);
        uu += weight * u * u;
        uv += weight * u * v;
        vv += weight * v * v;
        u1 += weight * u;
        v1 += weight * v;
    }
    if (!has_base) {
        return (line){0, exp(-logs / total)};
    }
    const double determinant = uu * vv - uv * uv;
    return determinant > 1e-12 * uu * vv ? (line){(u1 * vv - v1 * uv) / determinant, (v1 * uu - u1 * uv) / determinant}
                                         : (line){0, v1 / vv};
}

/* How badly each point is foretold by the others, in nats. Gives the plain misfit too. */
static double cross_validate(const contest *self, const double *weights, bool adds_base, double *misfit)
{
    const size_t count = self->data->count;
    double total = 0, weighted = 0, plain = 0;
    for (size_t i = 0; i < count; i++) {
        total += weights[i];
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        const line rest = fit_line(self, weights, adds_base, i);
        const double miss = log(fmax(1e-3, (rest.base + rest.factor * self->terms[i]) / self->values[i]));
        /* The others foretell a point no better than they are known themselves. */
        weighted += miss * miss * weights[i] * (1 - weights[i] / total);
        plain += miss * miss;
    }
    *misfit = sqrt(plain / (double)count);
    return ((double)count + NOISE_BELIEF - 1) / 2 * log1p(weighted / NOISE_BELIEF);
}

/* One run on a machine that was busier or idler than in the others must not bend the most usual curves. */
static double cross_validate_but_one(const contest *self)
{
    double least = INFINITY;
    for (size_t outlier = 0; self->data->count > DPERF_LEAST_RECORDINGS && outlier < self->data->count; outlier++) {
        double weights[DPERF_MOST_RECORDINGS];
        double unused = 0;
        memcpy(weights, self->weights, sizeof weights);
        weights[outlier] = 0;
        least = self->data->points[outlier].error < LEAST_NOISY
                    ? least
                    : fmin(least, cross_validate(self, weights, false, &unused));
    }
    return OUTLIER_SURPRISE + least;
}

/* Makes a curve of `shape`, whose whole value is the term. Returns its score in nats, which is infinite if it falls. */
static double fit_shape(contest *self, dperf_curve *shape, bool adds_base, double surprise)
{
    const dperf_curve_data *const data = self->data;
    for (size_t i = 0; i < data->count; i++) {
        self->terms[i] = dperf_curve_at(shape, data->design, data->points[i].setting);
    }
    const line whole = fit_line(self, self->near_weights, adds_base, SIZE_MAX);
    if (!(whole.factor > 0) || (adds_base && !(whole.base > 0))) {
        return INFINITY;
    }
    const double misses = cross_validate(self, self->weights, adds_base, &shape->misfit);
    shape->base = whole.base + whole.factor * shape->base;
    shape->factor *= whole.factor;
    return surprise + fmin(misses, surprise < USUAL_SURPRISE ? cross_validate_but_one(self) : INFINITY);
}

static void consider(contest *self, dperf_curve shape, bool adds_base, double surprise)
{
    const dperf_curve_data *const data = self->data;
    const bool is_odd = data->size_power && (shape.sixths[0] != -6 || shape.sixths[1] != 6 * data->size_power);
    const double score = fit_shape(self, &shape, adds_base, surprise) + (is_odd ? DISPROPORTION_SURPRISE : 0);
    if (isinf(score)) {
        return;
    }
    const double at_aim = log(dperf_curve_at(&shape, data->design, data->aim));
    const double likelihood = exp(-score);
    self->mass += likelihood;
    self->sum += likelihood * at_aim;
    self->squares += likelihood * at_aim * at_aim;
    if (score < self->best_score) {
        self->best_score = score;
        self->best = shape;
    }
}

static double rank_surprise(const dperf_curve_data *data, int sixths, bool adds_base)
{
    double surprise = ODD_POWER_SURPRISE;
    for (size_t i = 0; i < DPERF_COUNT(powers); i++) {
        surprise = powers[i].sixths == sixths + data->sixths_of_count ? powers[i].in_ranks : surprise;
    }
    return fmin(surprise, sixths == 0                 ? FIXED_COST_SURPRISE
                          : adds_base && sixths <= -6 ? LEVELLING_SURPRISE
                                                      : INFINITY);
}

static void consider_terms(contest *self, dperf_curve shape, bool adds_base, uint32_t free, double surprise)
{
    static const double most_surprise = 14;
    const dperf_design *const design = self->data->design;
    if (free == design->free_count || free == DPERF_MOST_FREE_SETTINGS) {
        consider(self, shape, adds_base, surprise);
        return;
    }
    for (size_t choice = 0; choice < TERM_CHOICES; choice++) {
        const size_t power = choice % DPERF_COUNT(powers);
        shape.sixths[free] = powers[power].sixths;
        shape.logs[free] = (int)(choice / DPERF_COUNT(powers));
        const double more = surprise + log_surprises[shape.logs[free]] +
                            (design->free[free] == 0 ? rank_surprise(self->data, shape.sixths[free], adds_base)
                                                     : powers[power].in_parameter);
        if (more <= most_surprise) {
            consider_terms(self, shape, adds_base, free + 1, more);
        }
    }
}

/* With the rim that suits the points best, between a fiftieth of the longest side and twice that side. */
static void consider_rim(contest *self, dperf_curve shape, double surprise)
{
    enum {
        TRIALS = 95
    };
    static const double widening = 1.05;
    const dperf_curve_data *const data = self->data;
    double side = 0;
    for (size_t i = 0; i < data->count; i++) {
        side = fmax(side, pow(term_at(&shape, data->design, data->points[i].setting), 1.0 / shape.dimensions));
    }
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        dperf_curve tried = shape;
        tried.rim = side / 50 * pow(widening, trial);
        const double score = fit_shape(self, &tried, false, surprise);
        shape.rim = score < least ? tried.rim : shape.rim;
        least = fmin(least, score);
    }
    consider(self, shape, false, surprise);
}

static bool shares_a_size(const dperf_design *design)
{
    return design->free_count == 2 && design->free[0] == 0;
}

int dperf_size_power(const dperf_curve *curve, const dperf_design *design)
{
    const int *const sixths = curve->sixths;
    return shares_a_size(design) && sixths[0] < 0 && sixths[1] > 0 && sixths[1] % sixths[0] == 0
               ? -sixths[1] / sixths[0]
               : 0;
}

/* The volume of a rank's part of a problem, and its faces. */
static void consider_rims(contest *self)
{
    const dperf_design *const design = self->data->design;
    const bool is_shared = shares_a_size(design) && self->data->sixths_of_count == 0;
    const bool is_lone = design->free_count == 1 && design->free[0] > 0;
    for (int axes = 2; axes <= MOST_DIMENSIONS; axes++) {
        for (int power = axes - 1; is_shared && power <= axes; power++) {
            const dperf_curve shape = {.factor = 1, .sixths = {-6 * power / axes, 6 * power}, .dimensions = power};
            consider_rim(self, shape, SHARED_RIM_SURPRISE);
        }
        if (is_lone) {
            consider_rim(self, (dperf_curve){.factor = 1, .sixths = {6 * axes}, .dimensions = axes}, LONE_RIM_SURPRISE);
        }
    }
}

int dperf_sixths_in_ranks(const dperf_design *design, const dperf_curve_point *counts, size_t count)
{
    double widest = 0;
    double power = 0;
    for (const dperf_curve_point *one = counts; design->varies[0] && one < counts + count; one++) {
        for (const dperf_curve_point *other = counts; other < one; other++) {
            const double apart = log(one->setting->values[0] / other->setting->values[0]);
            const bool differ_in_ranks_alone =
                dperf_setting_distance(design, one->setting, other->setting) < fabs(apart) + 1e-9;
            if (differ_in_ranks_alone && fabs(apart) > widest) {
                widest = fabs(apart);
                power = log(one->value / other->value) / apart;
            }
        }
    }
    const double thirds = rint(3 * power);
    return (int)(fabs(thirds / 3 - power) < 0.04 ? 2 * thirds : 3 * rint(2 * power));
}

dperf_curve dperf_curve_fit(const dperf_curve_data *data)
{
    if (data->count == 0) {
        return (dperf_curve){0};
    }
    contest self = {.data = data, .best_score = INFINITY};
    double nearest = INFINITY;
    double contention = 0;
    for (size_t i = 0; i < data->count; i++) {
        contention += data->points[i].contention / (double)data->count;
        nearest = fmin(nearest, dperf_setting_distance(data->design, data->points[i].setting, data->aim));
    }
    for (size_t i = 0; i < data->count; i++) {
        const double further = dperf_setting_distance(data->design, data->points[i].setting, data->aim) - nearest;
        const dperf_curve_point *const point = &data->points[i];
        self.values[i] = point->value * (1 + contention) / (1 + point->contention);
        self.weights[i] = 1 / (pow(point->error, 2) + pow(point->contention / (1 + point->contention), 2));
        self.near_weights[i] = self.weights[i] / (1 + pow(further / WEIGHT_REACH, 2));
    }
    for (size_t i = 0; i < data->precedent_count; i++) {
        const dperf_precedent *const precedent = &data->precedents[i];
        consider(&self, precedent->curve, false, precedent->is_close ? CLOSE_PRECEDENT_SURPRISE : PRECEDENT_SURPRISE);
    }
    consider_terms(&self, (dperf_curve){.factor = 1}, false, 0, 0);
    if (data->count >= DPERF_LEAST_RECORDINGS) {
        consider_terms(&self, (dperf_curve){.factor = 1}, true, 0, BASE_SURPRISE);
        consider_rims(&self);
    }
    const double chosen = log(dperf_curve_at(&self.best, data->design, data->aim));
    const double spread = self.mass > 0 ? (self.squares - 2 * chosen * self.sum) / self.mass + chosen * chosen : 0;
    self.best.error = sqrt(fmax(0, spread) + pow(self.best.misfit, 2) / (double)data->count);
    self.best.lean = self.mass > 0 ? exp(self.sum / self.mass - chosen) : 1;
    return self.best;
}

static void put_power(dperf_bytes *text, const char *name, int sixths)
{
    const int size = abs(sixths);
    const int common = size % 6 == 0 ? 6 : size % 3 == 0 ? 3 : 2;
    dperf_bytes_printf(text, " %c %s", sixths < 0 ? '/' : '*', name);
    if (common < 6) {
        dperf_bytes_printf(text, "^(%d/%d)", size / common, 6 / common);
    } else if (size > 6) {
        dperf_bytes_printf(text, "^%d", size / 6);
    }
}

char *dperf_curve_text(const dperf_curve *curve, const dperf_design *design, double scale)
{
    dperf_bytes text = {0};
    if (curve->base > 0) {
        dperf_bytes_printf(&text, "%.4g + ", curve->base * scale);
    }
    dperf_bytes_printf(&text, "%.4g", curve->factor * scale);
    if (curve->dimensions) {
        dperf_bytes_printf(&text, " * (%.3g + 1", curve->rim);
    }
    for (uint32_t i = 0; i < design->free_count; i++) {
        const char *const name = design->names.items[design->free[i]];
        if (curve->sixths[i]) {
            put_power(&text, name, curve->sixths[i] / (curve->dimensions ? curve->dimensions : 1));
        }
        if (curve->logs[i]) {
            dperf_bytes_printf(&text, " * log2(%s)%s", name, curve->logs[i] > 1 ? "^2" : "");
        }
    }
    if (curve->dimensions) {
        dperf_bytes_printf(&text, ")^%d", curve->dimensions);
    }
    return text.items;
}

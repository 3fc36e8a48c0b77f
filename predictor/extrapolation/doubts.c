#include "predictor/extrapolation/doubts.h"

#include "common/base/paths.h"
#include "predictor/extrapolation/compute/caches.h"
#include "predictor/extrapolation/outline/alignment.h"
#include "predictor/report/tables/table.h"

#include <math.h>

/* Relative standard errors of what no fit can see. The first two are for each doubling beyond the recordings. */
static const double COMPUTE_DRIFT = 0.015;
static const double MESSAGE_DRIFT = 0.003;
static const double CACHE_ERRORS[] = {0, 0.05, 0.12, 0.25}; /* by the level that is crossed */
static const double PRICED_CACHE_SHARE = 0.6;               /* of that, where signatures tell what the crossing costs */
static const double GRID_ERROR = 0.1;
static const double UNTESTED_ERROR = 0.05;
static const double DEALING_ERROR = 0.05;
static const double NOTABLE_ERROR = 0.25;
static const double STEEPEST_USUAL_POWER = 3.2; /* of a nest of three loops, with room for a logarithm */
static const double NOTABLE_ROUNDING = 0.005;

typedef struct {
    const dperf_outline *outline;
    dperf_extrapolation *result;
    double rounding; /* the largest so far, as a share of what is rounded */
    char *rounded;
    double worst_size;
    dperf_bytes loose_sizes;
} critic;

void dperf_widen(dperf_extrapolation *result, double compute_error, double message_error)
{
    result->compute_error = hypot(result->compute_error, compute_error);
    result->message_error = hypot(result->message_error, message_error);
}

void dperf_doubt_reach(double factor, dperf_extrapolation *result)
{
    dperf_widen(result, COMPUTE_DRIFT * log2(factor), MESSAGE_DRIFT * log2(factor));
}

void dperf_doubt_compute(double fit_error, dperf_extrapolation *result)
{
    const double error = fmax(fit_error, fabs(result->held_out_compute_error));
    if (error > NOTABLE_ERROR) {
        dperf_strings_addf(&result->warnings,
                           "the recorded times leave the compute uncertain by %.0f%%; longer runs, more traces, or "
                           "traces further apart would narrow that",
                           100 * error);
    }
    dperf_widen(result, error, 0);
}

void dperf_doubt_untested(const char *path, dperf_extrapolation *result)
{
    dperf_strings_addf(&result->warnings,
                       "only the largest recording (%s) has every kind of rank or call, so no other could test its "
                       "extension; one on more ranks would, as a higher --record-up-to makes",
                       dperf_base_name(path));
    dperf_widen(result, UNTESTED_ERROR, UNTESTED_ERROR);
}

static bool divides_at(const critic *self, const dperf_expression *division, const dperf_setting *setting,
                       double *quotient)
{
    const dperf_situation situation = dperf_rank_situation(self->outline, setting, 0);
    const int64_t items = dperf_expression_value(division->a, &situation);
    const int64_t parts = dperf_expression_value(division->b, &situation);
    *quotient = parts > 0 ? (double)items / (double)parts : 0;
    return parts <= 0 || items % parts == 0;
}

/* Finds divisions that came out even in every recording, so that none shows where the program puts a remainder. */
static void find_rounding(critic *self, const dperf_expression *formula)
{
    if (!formula) {
        return;
    }
    const dperf_expression_operation operation = formula->operation;
    const bool divides = operation == DPERF_OP_DIVIDE || operation == DPERF_OP_DIVIDE_UP || dperf_is_share(operation);
    if (divides && !((formula->a->uses | formula->b->uses) & ~DPERF_VARIABLES(0, DPERF_VAR_RANK))) {
        const dperf_trace_study *const study = self->outline->study;
        double quotient = 0;
        bool is_unseen = true;
        DPERF_EACH (recording, study->recordings) {
            is_unseen &= divides_at(self, formula, &recording->setting, &quotient);
        }
        if (is_unseen && !divides_at(self, formula, &study->target, &quotient) && 1 / (1 + quotient) > self->rounding) {
            self->rounding = 1 / (1 + quotient);
            free(self->rounded);
            self->rounded = dperf_expression_text(formula, &study->design);
        }
    }
    find_rounding(self, formula->a);
    find_rounding(self, formula->b);
    find_rounding(self, formula->c);
}

static void review_statement(void *context, const dperf_statement *statement, uint32_t depth)
{
    (void)depth;
    critic *const self = context;
    char *const name = dperf_known_site_name(&self->outline->study->catalogue, statement->site);
    const dperf_amount *amounts[DPERF_AMOUNTS_OF_STATEMENT];
    const dperf_history *loose = NULL;
    for (size_t i = dperf_statement_amounts(statement, amounts); i-- > 0;) {
        find_rounding(self, amounts[i]->formula);
        loose = amounts[i]->history ? amounts[i]->history : loose;
    }
    if (loose && statement->call) {
        dperf_bytes_printf(&self->loose_sizes, "%s%s", self->loose_sizes.count ? ", " : "", name);
        self->worst_size = fmax(self->worst_size, loose->curve.error);
    } else if (loose) {
        dperf_strings_addf(
            &self->result->warnings,
            "the number of repeats of %s has no exact formula and may depend on the data, so it follows a fitted curve",
            name);
        dperf_widen(self->result, loose->curve.error, loose->curve.error);
    } else if (statement->is_dealt) {
        dperf_strings_addf(&self->result->warnings,
                           "the workers that race for the rounds of %s get them in turn, so tasks of uneven length "
                           "wait more than they would",
                           name);
        dperf_widen(self->result, 0, DEALING_ERROR);
    }
    free(name);
}

static void review_outline(critic *self, const dperf_compute_model *model, const double *gap_shares)
{
    dperf_outline_visit(self->outline, review_statement, self);
    for (size_t gap = 0; gap < model->gaps.count; gap++) {
        find_rounding(self, gap_shares[gap] > NOTABLE_ROUNDING ? model->gaps.items[gap].work.formula : NULL);
    }
    if (self->loose_sizes.count) {
        dperf_strings_addf(
            &self->result->warnings,
            "these calls have sizes without an exact formula, which are scaled from the nearest trace: %s",
            self->loose_sizes.items);
        dperf_widen(self->result, 0, self->worst_size);
    }
    if (self->rounding > NOTABLE_ROUNDING) {
        dperf_strings_addf(&self->result->warnings,
                           "%s leaves a remainder at the target and in none of the traces, so they do not show what "
                           "the program does with it",
                           self->rounded);
        dperf_widen(self->result, self->rounding / 2, self->rounding / 2);
    }
    free(self->loose_sizes.items);
    free(self->rounded);
}

static void review_grid(critic *self)
{
    dperf_shape rival;
    if (dperf_find_rival_shape(self->outline, &rival)) {
        char *const text = dperf_shape_text(&rival, rival.extents[2] > 1 ? 3 : 2);
        dperf_strings_addf(
            &self->result->warnings,
            "the ranks are taken to form a grid of %s, but the traces would also allow %s, or a program that "
            "needs a grid like theirs; a trace with a grid of that kind settles it",
            self->result->grid, text);
        dperf_widen(self->result, 0, GRID_ERROR);
        free(text);
    }
}

static char *bytes_text(double bytes)
{
    return dperf_cell_show(&(dperf_cell){.type = DPERF_CELL_BYTES, .number = bytes});
}

void dperf_doubt_distance(const dperf_trace_study *study, const char *what, dperf_extrapolation *result)
{
    const dperf_recording *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)];
    dperf_doubt_reach(exp(dperf_setting_distance(&study->design, &nearest->setting, &study->target)), result);
    const dperf_working_set set = dperf_estimate_working_set(study);
    const dperf_cache cache = dperf_crossed_cache(study, set);
    if (cache.level == 0) {
        return;
    }
    char *const texts[] = {bytes_text(set.recorded), bytes_text(set.target), bytes_text(cache.bytes)};
    const bool is_priced = dperf_trace_rank(nearest->trace, 0)->signatures.count > 0;
    dperf_strings_addf(&result->warnings,
                       "the working set of %s goes from about %s to %s a rank, and so crosses the size of the "
                       "recording machine's L%d cache (%s a core): %s",
                       what, texts[0], texts[1], cache.level, texts[2],
                       is_priced                   ? "its time there comes from a model of the caches"
                       : set.target > set.recorded ? "it may run slower than predicted"
                                                   : "it may run faster than predicted");
    dperf_widen(result, CACHE_ERRORS[cache.level] * (is_priced ? PRICED_CACHE_SHARE : 1), 0);
    for (size_t i = 0; i < DPERF_COUNT(texts); i++) {
        free(texts[i]);
    }
}

/* Among three or four points, one slow recording looks just like a higher power. */
static void review_growth(critic *self, const dperf_compute_model *model, const dperf_gap *gap)
{
    const dperf_trace_study *const study = self->outline->study;
    const dperf_setting *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)].setting;
    const double distance = dperf_setting_distance(&study->design, nearest, &study->target);
    const double growth = log(dperf_curve_at(&gap->times.curve, &study->design, &study->target) /
                              dperf_curve_at(&gap->times.curve, &study->design, nearest));
    /* Where the iterations have a formula, the curve is of one of them. */
    const double excess = growth - (STEEPEST_USUAL_POWER - (gap->work.formula ? 1 : 0)) * distance;
    if (excess > 0) {
        char *const name = dperf_gap_text(model, gap);
        dperf_strings_addf(
            &self->result->warnings,
            "the compute %s seems to grow faster than a cube; unless the program does that, one recording "
            "was disturbed, and the prediction is too long: record again",
            name);
        dperf_widen(self->result, excess, 0);
        free(name);
    }
}

/* All curves err with the same recordings, so their errors add up. */
static void review_compute(critic *self, const dperf_compute_model *model, const double *gap_shares)
{
    double error = 0;
    size_t heaviest = 0;
    for (size_t gap = 0; gap < model->gaps.count; gap++) {
        error += gap_shares[gap] * model->gaps.items[gap].times.curve.error;
        heaviest = gap_shares[gap] > gap_shares[heaviest] ? gap : heaviest;
        if (gap_shares[gap] > NOTABLE_ERROR) {
            review_growth(self, model, &model->gaps.items[gap]);
        }
    }
    dperf_doubt_compute(error, self->result);
    const dperf_gap *const gap = model->gaps.count > 0 ? &model->gaps.items[heaviest] : NULL;
    char *const where = gap && !gap->block ? dperf_gap_text(model, gap) : NULL;
    char *const what = gap && gap->block ? dperf_known_block_name(&self->outline->study->catalogue, gap->block - 1)
                                         : dperf_format("the compute%s%s", where ? " " : "", where ? where : "");
    dperf_doubt_distance(self->outline->study, what, self->result);
    free(what);
    free(where);
}

void dperf_weigh_doubts(const dperf_compute_model *model, const double *gap_shares, const dperf_validation *validation,
                        dperf_extrapolation *result)
{
    const dperf_trace_study *const study = model->outline->study;
    critic self = {.outline = model->outline, .result = result};
    dperf_widen(result, validation->call_error, hypot(validation->call_error, validation->byte_error));
    if (!validation->is_nearest) {
        dperf_doubt_untested(study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)].path,
                             result);
    }
    review_outline(&self, model, gap_shares);
    review_grid(&self);
    review_compute(&self, model, gap_shares);
}

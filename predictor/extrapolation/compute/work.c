#include "predictor/extrapolation/compute/work.h"

#include "predictor/extrapolation/outline/learner.h"

#include <math.h>

static const double LONGEST_FORMULA_BITS = 120;
static const double COUNT_ERROR = 0.005;
static const double COST_ERROR = 0.07;
static const double NOTABLE_SHARE = 0.002;
/* How many standard errors the times must show of a split that no message bears out. */
static const double LEAST_EVIDENCE = 4;

dperf_situation dperf_rank_situation(const dperf_outline *outline, const dperf_setting *setting, uint32_t rank)
{
    dperf_shape shape;
    dperf_grid_shape(&outline->grid, setting, &shape);
    dperf_situation situation = dperf_run_situation(setting, &shape);
    dperf_situate_rank(&situation, rank);
    return situation;
}

double dperf_work_of(const dperf_work *work, const dperf_situation *situation)
{
    return work->formula      ? fmax(0, (double)dperf_expression_value(work->formula, situation))
           : work->at_aim > 0 ? work->at_aim
                              : 1;
}

void dperf_weigh_work(dperf_work *work, const dperf_outline *outline, const dperf_history *history)
{
    for (uint32_t run = 0; (work->formula || work->at_aim == 0) && run < outline->study->recordings.count; run++) {
        dperf_situation situation = dperf_rank_situation(outline, &outline->study->recordings.items[run].setting, 0);
        double sum = 0;
        DPERF_EACH (track, history->runs[run]) {
            dperf_situate_rank(&situation, track->rank);
            sum += fmax(1, dperf_work_of(work, &situation));
        }
        work->of_run[run] = sum / fmax(1, (double)history->runs[run].count);
    }
}

/* Sums over the ranks of a run. */
typedef struct {
    double ranks, calls, iterations, ns, bytes;
    bool is_weighed;
} block_totals;

typedef struct {
    block_totals runs[DPERF_MOST_RECORDINGS];
    dperf_samples iterations;
    bool is_uneven; /* between the calls of a rank */
} block_survey;

static void survey_rank(const dperf_trace_study *study, const dperf_stretch *rank, block_survey *surveys)
{
    const dperf_block_table *const table =
        &dperf_trace_rank(study->recordings.items[rank->run].trace, rank->rank)->block_table;
    DPERF_EACH (block, table->blocks) {
        if (block->calls == 0 || block->iterations == 0) {
            continue;
        }
        block_survey *const survey = &surveys[*dperf_map_find(&study->catalogue.blocks, block->loop_id)];
        block_totals *const totals = &survey->runs[rank->run];
        totals->ranks++;
        totals->calls += (double)block->calls;
        totals->iterations += (double)block->iterations;
        totals->ns += (double)block->run_ns;
        totals->bytes += block->bytes;
        totals->is_weighed |= block->weighed;
        survey->is_uneven |= block->iterations % block->calls != 0;
        DPERF_PUSH(survey->iterations, {.stretch = rank, .value = (int64_t)(block->iterations / block->calls)});
    }
}

static dperf_block_model fit_block(const dperf_trace_study *study, const block_survey *survey, dperf_run_set runs,
                                   const dperf_setting *aim)
{
    dperf_curve_data calls = {.design = &study->design, .aim = aim};
    dperf_curve_data iterations = calls;
    dperf_curve_data cost = calls;
    dperf_curve_point counts[DPERF_MOST_RECORDINGS];
    dperf_run_set measured = 0;
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        const block_totals *const totals = &survey->runs[run];
        const dperf_setting *const setting = &study->recordings.items[run].setting;
        if (dperf_has_run(runs, run) && totals->ns > 0 && totals->ranks > 0) {
            measured |= (dperf_run_set)1 << run;
            calls.points[calls.count++] =
                (dperf_curve_point){setting, totals->calls / totals->ranks, .error = COUNT_ERROR};
            iterations.points[iterations.count++] =
                (dperf_curve_point){setting, totals->iterations / totals->calls, .error = COUNT_ERROR};
            counts[cost.count] = (dperf_curve_point){setting, .value = totals->iterations / totals->ranks};
            cost.points[cost.count++] = (dperf_curve_point){setting, totals->ns / totals->iterations, COST_ERROR,
                                                            study->recordings.items[run].contention};
        }
    }
    if (!measured) {
        return (dperf_block_model){0};
    }
    cost.sixths_of_count = dperf_sixths_in_ranks(&study->design, counts, cost.count);
    const block_totals *const nearest = &survey->runs[dperf_nearest_run(study, measured, aim)];
    dperf_block_model model = {.is_measured = true,
                               .mean_iterations = dperf_curve_fit(&iterations),
                               .calls = dperf_curve_fit(&calls),
                               .cost = dperf_curve_fit(&cost),
                               .call_ns = nearest->ns / nearest->calls,
                               .bytes_per_ns = nearest->bytes / nearest->ns,
                               .is_weighed = nearest->is_weighed};
    model.iterations.at_aim = dperf_curve_at(&model.mean_iterations, &study->design, aim);
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        model.iterations.of_run[run] =
            dperf_curve_at(&model.mean_iterations, &study->design, &study->recordings.items[run].setting);
    }
    return model;
}

static bool is_notable(const dperf_trace_study *study, const block_survey *survey)
{
    bool is_notable = false;
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        const dperf_totals first = dperf_trace_totals(study->recordings.items[run].trace, 0);
        const block_totals *const totals = &survey->runs[run];
        if (totals->ranks == 0) {
            return false; /* a formula takes all the recordings */
        }
        is_notable |= totals->ns / totals->ranks > NOTABLE_SHARE * ((double)first.compute_ns + first.skipped_ns);
    }
    return is_notable;
}

dperf_block_models dperf_model_blocks(const dperf_outline *outline, dperf_expressions *pool, dperf_run_set runs,
                                      const dperf_setting *aim)
{
    const dperf_trace_study *const study = outline->study;
    dperf_learner *const learner = dperf_alloc(1, sizeof *learner);
    learner->study = study;
    learner->pool = pool;
    learner->runs = outline->runs;
    dperf_learner_use_grid(learner, &outline->grid);
    const dperf_stretches ranks = dperf_whole_runs(learner);
    const size_t count = study->catalogue.common.block_table.blocks.count;
    block_survey *const surveys = dperf_alloc(count + 1, sizeof *surveys);
    DPERF_EACH (rank, ranks) {
        survey_rank(study, rank, surveys);
    }
    for (size_t run = 0; run < study->recordings.count; run++) {
        DPERF_EACH (skip, study->recordings.items[run].skips) {
            surveys[skip->block].runs[run].ns += skip->ns;
        }
    }
    dperf_block_models models = {0};
    for (const block_survey *survey = surveys; survey < surveys + count; survey++) {
        dperf_block_model model = fit_block(study, survey, runs, aim);
        if (!survey->is_uneven && is_notable(study, survey)) {
            const dperf_lesson lesson = {DPERF_ROLE_COUNT, .most_bits = LONGEST_FORMULA_BITS};
            model.iterations.formula = dperf_learn(learner, &lesson, &survey->iterations).expression;
        }
        DPERF_PUSH(models, model);
        free(survey->iterations.items);
    }
    free(surveys);
    free(ranks.items);
    free(learner);
    return models;
}

typedef struct {
    const dperf_outline *outline;
    dperf_expressions *pool;
    const dperf_history *times;
    dperf_work best;
    double best_evidence;
} split_search;

/* Within each run, how well the ranks' times go with their work: the correlation in standard errors. */
static double evidence_for(const split_search *self, dperf_work *work)
{
    dperf_weigh_work(work, self->outline, self->times);
    double both = 0, works = 0, times = 0, count = 0;
    for (uint32_t run = 0; run < self->outline->study->recordings.count; run++) {
        const dperf_tracks *const tracks = &self->times->runs[run];
        if (tracks->count == 0) {
            continue;
        }
        dperf_situation situation =
            dperf_rank_situation(self->outline, &self->outline->study->recordings.items[run].setting, 0);
        double *const means = dperf_history_means(self->times, run);
        double mean = 0;
        for (size_t i = 0; i < tracks->count; i++) {
            mean += means[i] / (double)tracks->count;
        }
        for (size_t i = 0; i < tracks->count && mean > 0; i++, count++) {
            dperf_situate_rank(&situation, tracks->items[i].rank);
            const double more_work = fmax(1, dperf_work_of(work, &situation)) / work->of_run[run] - 1;
            both += more_work * (means[i] / mean - 1);
            works += more_work * more_work;
            times += pow(means[i] / mean - 1, 2);
        }
        free(means);
    }
    const bool is_proportional = works > 1e-12 && both > works / 2 && both < 2 * works;
    return is_proportional ? both / sqrt(works * fmax(1e-12, times - both * both / works) / count) : 0;
}

/* Of the cells along a line of all ranks, or along each axis of the grid. */
static void try_split(split_search *self, dperf_expression_operation style, const dperf_expression *total, bool on_grid,
                      double head_start)
{
    dperf_work work = {0};
    for (uint32_t axis = 0; axis < (on_grid ? self->outline->grid.axes : 1); axis++) {
        const dperf_expression *const share = dperf_ternary(
            self->pool, style, total, dperf_variable(self->pool, on_grid ? DPERF_VAR_EXTENT + axis : DPERF_VAR_RANKS),
            dperf_variable(self->pool, on_grid ? DPERF_VAR_COORDINATE + axis : DPERF_VAR_RANK));
        work.formula = axis ? dperf_binary(self->pool, DPERF_OP_MULTIPLY, work.formula, share) : share;
    }
    const double evidence = head_start + evidence_for(self, &work);
    if (evidence > self->best_evidence) {
        self->best = work;
        self->best_evidence = evidence;
    }
}

static void try_shares_in(split_search *self, const dperf_expression *formula)
{
    if (!formula) {
        return;
    }
    if (dperf_is_share(formula->operation) && formula->b->operation == DPERF_OP_VARIABLE &&
        !(formula->a->uses & ~DPERF_VARIABLES(0, DPERF_MOST_SETTINGS))) {
        try_split(self, formula->operation, formula->a,
                  formula->b->number != DPERF_VAR_RANKS && self->outline->grid.axes > 1, LEAST_EVIDENCE + 1);
    }
    try_shares_in(self, formula->a);
    try_shares_in(self, formula->b);
    try_shares_in(self, formula->c);
}

static void try_sizes(void *search, const dperf_statement *statement, uint32_t depth)
{
    (void)depth;
    const dperf_amount *amounts[DPERF_AMOUNTS_OF_STATEMENT];
    for (size_t i = statement->call ? dperf_statement_amounts(statement, amounts) : 0; i-- > 0;) {
        try_shares_in(search, amounts[i]->formula);
    }
}

dperf_work dperf_find_split(const dperf_outline *outline, dperf_expressions *pool, const dperf_history *times)
{
    const dperf_trace_study *const study = outline->study;
    split_search self = {outline, pool, times, .best_evidence = LEAST_EVIDENCE};
    dperf_outline_visit(outline, try_sizes, &self);
    const size_t parameters = study->design.names.count - 1;
    for (size_t i = 0; i < parameters + study->totals.count; i++) {
        const dperf_expression *const total = i < parameters ? dperf_variable(pool, (uint32_t)i + 1)
                                                             : dperf_number(pool, study->totals.items[i - parameters]);
        for (dperf_expression_operation style = DPERF_OP_SHARE_FIRST; dperf_is_share(style); style++) {
            try_split(&self, style, total, outline->grid.axes > 1, 0);
        }
    }
    return self.best;
}

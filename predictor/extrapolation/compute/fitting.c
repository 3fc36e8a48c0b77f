#include "predictor/extrapolation/compute/fitting.h"

#include <math.h>

enum {
    MOST_PRECEDENTS = 8
};

static const double CLOSE_FACTOR = 4;
static const double NOTABLE_SHARE = 0.02;

/* Of one turn. */
static double usual_ns(const dperf_gap *gap, uint32_t run)
{
    double *const means = dperf_history_means(&gap->times, run);
    double mean = 0;
    for (size_t i = 0; i < gap->times.runs[run].count; i++) {
        mean += means[i] / (double)gap->times.runs[run].count;
    }
    free(means);
    return mean;
}

static bool could_fill(const dperf_block_model *block, double ns)
{
    return block->iterations.formula && block->call_ns > 0.4 * ns && block->call_ns < 1.4 * ns;
}

/* A trace places a loop only where it skipped something. Otherwise its length must tell. */
static uint32_t main_block(const dperf_compute_model *model, const dperf_gap *gap, double ns)
{
    const dperf_block_model *const blocks = model->blocks.items;
    if (gap->name.is_in_call || gap->name.part || (gap->block && could_fill(&blocks[gap->block - 1], ns))) {
        return gap->block;
    }
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t block = 0; !gap->next_part && block < model->blocks.count; block++) {
        /* Its calls must be about as many as the gap's turns, or more where the gap is one of several. */
        const dperf_trace_study *const study = model->outline->study;
        const uint32_t run = dperf_gap_source(study, gap);
        const double calls =
            dperf_curve_at(&blocks[block].calls, &study->design, &study->recordings.items[run].setting);
        const double turns = (double)gap->times.runs[run].items[0].values.count;
        const double distance = fabs(log(blocks[block].call_ns / ns));
        if (could_fill(&blocks[block], ns) && calls > turns / 2 && distance < least) {
            best = block + 1;
            least = distance;
        }
    }
    return best;
}

static size_t list_precedents(const dperf_compute_model *model, const dperf_gap *gap, double ns,
                              dperf_precedent *precedents)
{
    const dperf_trace_study *const study = model->outline->study;
    const uint32_t run = dperf_gap_source(study, gap);
    size_t count = 0;
    for (const dperf_gap *heavier = model->gaps.items; heavier < gap && count < MOST_PRECEDENTS; heavier++) {
        if (heavier->work.formula == gap->work.formula && heavier->work.at_aim == gap->work.at_aim &&
            heavier->name.part == gap->name.part && heavier->times.curve.factor > 0) {
            const double its_ns = gap->work.of_run[run] * dperf_curve_at(&heavier->times.curve, &study->design,
                                                                         &study->recordings.items[run].setting);
            precedents[count++] = (dperf_precedent){heavier->times.curve, fabs(log(its_ns / ns)) < log(CLOSE_FACTOR)};
        }
    }
    if (gap->block && count < MOST_PRECEDENTS) {
        precedents[count++] = (dperf_precedent){model->blocks.items[gap->block - 1].cost, gap->name.part > 0};
    }
    return count;
}

static void fit_gap(const dperf_compute_model *model, dperf_gap *gap, double ns, dperf_history_target target)
{
    dperf_precedent precedents[MOST_PRECEDENTS];
    dperf_weigh_work(&gap->work, model->outline, &gap->times);
    target.work_of_run = gap->work.of_run;
    target.precedents = precedents;
    target.precedent_count = list_precedents(model, gap, ns, precedents);
    dperf_history_aim(&gap->times, &target);
}

void dperf_fit_compute(dperf_compute_model *model, dperf_expressions *pool, dperf_run_set runs,
                       const dperf_setting *aim)
{
    const dperf_trace_study *const study = model->outline->study;
    free(model->blocks.items);
    model->blocks = dperf_model_blocks(model->outline, pool, runs, aim);
    const dperf_history_target target = {study, aim, .runs = runs};
    dperf_work split = {0};
    bool has_sought_split = false;
    DPERF_EACH (gap, model->gaps) {
        if (!(runs & dperf_history_runs(&gap->times))) {
            continue;
        }
        const double ns = fmax(1, usual_ns(gap, dperf_gap_source(study, gap)));
        gap->block = main_block(model, gap, ns);
        gap->work = gap->block ? model->blocks.items[gap->block - 1].iterations : (dperf_work){0};
        fit_gap(model, gap, ns, target);
        const bool is_shared_out = study->design.varies[0] && gap->times.curve.sixths[0] <= -6 &&
                                   gap->times.curve.sixths[0] >= -9 && gap->times.curve.base == 0;
        if (!gap->block && is_shared_out && gap->weight > NOTABLE_SHARE * model->gaps.items[0].weight) {
            split = has_sought_split ? split : dperf_find_split(model->outline, pool, &gap->times);
            has_sought_split = true;
            gap->work = split;
            fit_gap(model, gap, ns, target);
        }
    }
}

double dperf_test_compute(dperf_compute_model *model, dperf_expressions *pool, dperf_run_set others, uint32_t run)
{
    const dperf_trace_study *const study = model->outline->study;
    const dperf_setting *const setting = &study->recordings.items[run].setting;
    dperf_fit_compute(model, pool, others, setting);
    double predicted = 0;
    double recorded = 0;
    DPERF_EACH (gap, model->gaps) {
        const dperf_run_set runs = dperf_history_runs(&gap->times);
        if (dperf_has_run(runs, run) && runs & others) {
            const double sum = dperf_history_sum(&gap->times, run);
            const double ns = dperf_curve_at(&gap->times.curve, &study->design, setting) * gap->work.of_run[run];
            recorded += sum;
            predicted += sum * ns / fmax(1, usual_ns(gap, run));
        }
    }
    return recorded > 0 ? predicted / recorded - 1 : 0;
}

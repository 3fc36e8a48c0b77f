#include "predictor/extrapolation/outline/derivation.h"

#include "predictor/extrapolation/compute/fitting.h"
#include "predictor/extrapolation/doubts.h"
#include "predictor/extrapolation/findings.h"
#include "predictor/extrapolation/outline/alignment.h"
#include "predictor/extrapolation/writing.h"

#include <math.h>

/* Turns the most that a rank spends in each gap into shares. Ranks on an edge have gaps of their own for the same
 * work, so each counts by the ranks that have it, though never for less than a tenth. */
static void share_out(const dperf_compute_model *model, double *gap_ns)
{
    const dperf_trace_study *const study = model->outline->study;
    double total = 0;
    for (size_t i = 0; i < model->gaps.count; i++) {
        const dperf_history *const times = &model->gaps.items[i].times;
        const double ranks = study->recordings.items[times->source].setting.values[0];
        total += gap_ns[i] *= fmax(0.1, (double)times->runs[times->source].count / ranks);
    }
    for (size_t i = 0; i < model->gaps.count; i++) {
        gap_ns[i] /= fmax(1, total);
    }
}

static bool write_ranks(dperf_compute_model *model, const dperf_validation *validation, dperf_merger *merger,
                        dperf_written *written, dperf_error *error)
{
    const dperf_trace_study *const study = model->outline->study;
    bool done = dperf_write_ranks(model, merger, written, error);
    if (done && written->unfolded.leaves_messages && !validation->may_leave_messages) {
        char *const name = dperf_known_site_name(&study->catalogue, written->unfolded.site);
        done = dperf_fail(error, "%s would send a message that no rank receives", name);
        free(name);
    }
    if (!done) {
        char *const target = dperf_setting_text(&study->design, &study->target);
        dperf_fail(error, "the traces do not carry over to %s: %s", target, error->message);
        free(target);
    }
    return done;
}

static bool write_target(dperf_merger *merger, const dperf_outline *outline, dperf_expressions *pool,
                         const dperf_validation *validation, dperf_extrapolation *result, dperf_error *error)
{
    const dperf_trace_study *const study = outline->study;
    dperf_shape shape;
    dperf_grid_shape(&outline->grid, &study->target, &shape);
    result->grid = outline->grid.axes > 1 ? dperf_shape_text(&shape, outline->grid.axes) : NULL;
    dperf_compute_model model = dperf_gather_gaps(outline);
    result->held_out = dperf_copy_string(study->recordings.items[validation->held_out].path);
    result->has_same_calls = validation->is_exact;
    result->held_out_call_error = validation->call_error;
    result->held_out_byte_error = validation->byte_error;
    result->held_out_compute_error =
        dperf_test_compute(&model, pool, dperf_other_runs(study, validation->held_out), validation->held_out);
    dperf_fit_compute(&model, pool, outline->runs, &study->target);
    dperf_written written = {0};
    const bool done = write_ranks(&model, validation, merger, &written, error);
    if (done) {
        result->steps = written.unfolded.steps;
        share_out(&model, written.gap_ns);
        dperf_list_findings(&model, written.gap_ns, result);
        dperf_weigh_doubts(&model, written.gap_ns, validation, result);
    }
    free(written.gap_ns);
    dperf_compute_model_free(&model);
    return done;
}

bool dperf_derive_run(dperf_trace_study *study, bool is_thorough, dperf_merger *merger, dperf_extrapolation *result,
                      dperf_error *error)
{
    dperf_expressions pool = {0};
    dperf_outline outline = {0};
    dperf_validation validation;
    const bool done = dperf_trace_study_load(study, error) &&
                      dperf_find_outline(study, is_thorough, &pool, &outline, error) &&
                      dperf_validate(&outline, &pool, &validation, error) &&
                      write_target(merger, &outline, &pool, &validation, result, error);
    dperf_statements_free(&outline.body);
    dperf_expressions_free(&pool);
    return done;
}

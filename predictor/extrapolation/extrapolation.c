#include "predictor/extrapolation/extrapolation.h"

#include "predictor/extrapolation/compute/fitting.h"
#include "predictor/extrapolation/doubts.h"
#include "predictor/extrapolation/findings.h"
#include "predictor/extrapolation/outline/alignment.h"
#include "predictor/extrapolation/writing.h"

#include <math.h>
#include <string.h>

static void add_new(dperf_strings *to, const dperf_strings *from)
{
    DPERF_EACH (text, *from) {
        bool is_new = true;
        DPERF_EACH (known, *to) {
            is_new &= strcmp(*known, *text) != 0;
        }
        if (is_new) {
            dperf_strings_add(to, *text);
        }
    }
}

static void describe_study(const dperf_outline *outline, dperf_extrapolation *result)
{
    const dperf_trace_study *const study = outline->study;
    result->ranks = dperf_setting_ranks(&study->target);
    for (size_t i = 0; i < study->design.names.count; i++) {
        dperf_strings_addf(&result->target, "%s=%.15g", study->design.names.items[i], study->target.values[i]);
    }
    DPERF_EACH (recording, study->recordings) {
        char *const text = dperf_setting_text(&study->design, &recording->setting);
        dperf_strings_add(&result->sources, text);
        free(text);
    }
    dperf_shape shape;
    dperf_grid_shape(&outline->grid, &study->target, &shape);
    result->grid = outline->grid.axes > 1 ? dperf_shape_text(&shape, outline->grid.axes) : NULL;
    add_new(&result->warnings, &study->warnings);
}

static void add_parameters(const dperf_strings *recorded, const dperf_strings *target, dperf_strings *parameters)
{
    DPERF_EACH (pair, *recorded) {
        const char *chosen = *pair;
        DPERF_EACH (aim, *target) {
            chosen = strncmp(*aim, *pair, strcspn(*aim, "=") + 1) == 0 ? *aim : chosen;
        }
        dperf_strings_add(parameters, chosen);
    }
}

static dperf_run_info run_info(const dperf_trace_study *study, const dperf_extrapolation *result)
{
    const dperf_recording *const nearest =
        &study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)];
    const dperf_run_info *const model = dperf_trace_run(nearest->trace);
    dperf_run_info run = {.mode = model->mode,
                          .epsilon = model->epsilon,
                          .mpi_library = model->mpi_library ? dperf_copy_string(model->mpi_library) : NULL,
                          .uses_mpi = model->uses_mpi,
                          .counts_flops = model->counts_flops,
                          .complete = true,
                          .extrapolated = true,
                          .extrapolated_compute_error = result->compute_error,
                          .extrapolated_message_error = result->message_error};
    /* Its arguments were those of another run. */
    if (model->command.count > 0) {
        dperf_strings_add(&run.command, model->command.items[0]);
    }
    add_parameters(&model->parameters, &result->target, &run.parameters);
    dperf_bytes sources = {0};
    DPERF_EACH (source, result->sources) {
        dperf_bytes_printf(&sources, "%s%s", sources.count ? "; " : "", *source);
    }
    char *const target = dperf_setting_text(&study->design, &study->target);
    dperf_strings_addf(&run.notes, "extrapolated to %s from %s", target, sources.items);
    free(target);
    free(sources.items);
    add_new(&run.warnings, &result->warnings);
    add_new(&run.warnings, &model->warnings);
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        add_new(&run.warnings, &dperf_trace_rank(nearest->trace, rank)->warnings);
    }
    DPERF_EACH (recording, study->recordings) {
        add_new(&run.hints, &dperf_trace_run(recording->trace)->hints);
    }
    return run;
}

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

static bool write_target(const dperf_extrapolation_request *request, const dperf_outline *outline,
                         dperf_expressions *pool, const dperf_validation *validation, dperf_extrapolation *result,
                         dperf_error *error)
{
    const dperf_trace_study *const study = outline->study;
    describe_study(outline, result);
    dperf_compute_model model = dperf_gather_gaps(outline);
    result->held_out = dperf_copy_string(study->recordings.items[validation->held_out].path);
    result->has_same_calls = validation->is_exact;
    result->held_out_call_error = validation->call_error;
    result->held_out_byte_error = validation->byte_error;
    result->held_out_compute_error =
        dperf_test_compute(&model, pool, dperf_other_runs(study, validation->held_out), validation->held_out);
    dperf_fit_compute(&model, pool, outline->runs, &study->target);
    dperf_merger *const merger = dperf_merger_new();
    dperf_written written = {0};
    bool done = write_ranks(&model, validation, merger, &written, error);
    if (done) {
        result->steps = written.unfolded.steps;
        share_out(&model, written.gap_ns);
        dperf_list_findings(&model, written.gap_ns, result);
        dperf_weigh_doubts(&model, written.gap_ns, validation, result);
        dperf_run_info run = run_info(study, result);
        done = dperf_merger_write(merger, &run, request->output, request->replace, error);
        dperf_run_info_free(&run);
    }
    free(written.gap_ns);
    dperf_merger_free(merger);
    dperf_compute_model_free(&model);
    return done;
}

bool dperf_extrapolate(const dperf_extrapolation_request *request, dperf_extrapolation *result, dperf_error *error)
{
    *result = (dperf_extrapolation){0};
    dperf_trace_study study;
    dperf_expressions pool = {0};
    dperf_outline outline = {0};
    dperf_validation validation;
    const bool done = dperf_trace_study_open(&study, &request->traces, &request->targets, error) &&
                      dperf_find_outline(&study, &pool, &outline, error) &&
                      dperf_validate(&outline, &pool, &validation, error) &&
                      write_target(request, &outline, &pool, &validation, result, error);
    dperf_statements_free(&outline.body);
    dperf_expressions_free(&pool);
    dperf_trace_study_free(&study);
    return done;
}

void dperf_extrapolation_free(dperf_extrapolation *result)
{
    DPERF_EACH (finding, result->findings) {
        free(finding->where);
        dperf_strings_free(&finding->subjects);
        dperf_strings_free(&finding->formulas);
    }
    free(result->findings.items);
    dperf_strings_free(&result->target);
    dperf_strings_free(&result->sources);
    dperf_strings_free(&result->warnings);
    free(result->grid);
    free(result->held_out);
}

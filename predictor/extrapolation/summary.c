#include "predictor/extrapolation/summary.h"

#include "predictor/extrapolation/doubts.h"
#include "predictor/interval.h"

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

static void describe_study(const dperf_trace_study *study, dperf_extrapolation *result)
{
    result->ranks = dperf_setting_ranks(&study->target);
    for (size_t i = 0; i < study->design.names.count; i++) {
        dperf_strings_addf(&result->target, "%s=%.15g", study->design.names.items[i], study->target.values[i]);
    }
    DPERF_EACH (recording, study->recordings) {
        char *const text = dperf_setting_text(&study->design, &recording->setting);
        dperf_strings_add(&result->sources, text);
        free(text);
    }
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

/* The new trace has what was skipped as plain compute, so the error of that becomes its own. */
static void doubt_skipped_work(const dperf_trace *trace, dperf_extrapolation *result)
{
    double run_ns = 0;
    double skipped_ns = 0;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(trace, rank);
        run_ns += (double)totals.compute_ns;
        skipped_ns += totals.skipped_ns;
    }
    const dperf_run_info *const run = dperf_trace_run(trace);
    const double error = run->mode == DPERF_MODE_MODEL ? DPERF_PRICING_ERROR : hypot(DPERF_SAMPLING_BIAS, run->epsilon);
    dperf_widen(result, error * dperf_estimated_fraction(run, run_ns, skipped_ns), 0);
}

dperf_run_info dperf_sum_up(const dperf_trace_study *study, const dperf_strings *command, const dperf_trace *nearest,
                            dperf_extrapolation *result)
{
    describe_study(study, result);
    add_new(&result->warnings, &study->warnings);
    if (command->count == 0) {
        add_new(&result->warnings, &study->undeclared);
    }
    doubt_skipped_work(nearest, result);
    const dperf_run_info *const model = dperf_trace_run(nearest);
    dperf_run_info run = {.mode = model->mode,
                          .epsilon = model->epsilon,
                          .mpi_library = model->mpi_library ? dperf_copy_string(model->mpi_library) : NULL,
                          .uses_mpi = model->uses_mpi,
                          .counts_flops = model->counts_flops,
                          .complete = true,
                          .extrapolated = true,
                          .extrapolated_compute_error = result->compute_error,
                          .extrapolated_message_error = result->message_error};
    DPERF_EACH (word, *command) {
        dperf_strings_add(&run.command, *word);
    }
    /* Its arguments were those of another run. */
    if (command->count == 0 && model->command.count > 0) {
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
    add_new(&run.notes, &result->notes);
    add_new(&run.warnings, &result->warnings);
    add_new(&run.warnings, &model->warnings);
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        add_new(&run.warnings, &dperf_trace_rank(nearest, rank)->warnings);
    }
    DPERF_EACH (recording, study->recordings) {
        add_new(&run.hints, &dperf_trace_run(recording->trace)->hints);
    }
    return run;
}

#include "predictor/extrapolation/extrapolation.h"

#include "common/trace/store/decoded.h"
#include "predictor/extrapolation/copying/copying.h"
#include "predictor/extrapolation/doubts.h"
#include "predictor/extrapolation/outline/derivation.h"
#include "predictor/extrapolation/steps/ladder.h"
#include "predictor/extrapolation/summary.h"

#include <math.h>

/* Formulas are exact, but go through every call: they come first only for runs of up to so many. */
static const double MOST_QUICK_RECORDED = 4e5;
static const double MOST_QUICK_WRITTEN = 5e6;
static const double MOST_THOROUGH_RECORDED = 4e6;

/* One try at the target. */
typedef struct {
    dperf_merger *merger;
    dperf_extrapolation *result;
    const dperf_lengthening *lengthening; /* or NULL */
    double value;                         /* of its parameter, in the recordings that are to be lengthened like it */
} draft;

static draft *begin_anew(draft *self)
{
    dperf_merger_free(self->merger);
    dperf_extrapolation_free(self->result);
    self->merger = dperf_merger_new();
    return self;
}

static bool stage_script(draft *self, const dperf_script *script, dperf_error *error)
{
    dperf_load load;
    const bool is_staged = dperf_stage(script, NULL, self->merger, &load, error);
    self->result->steps = (uint64_t)load.calls;
    self->result->is_sorted = script->is_sorted;
    return is_staged;
}

static bool lengthen_trace(draft *self, const dperf_trace *trace, dperf_error *error)
{
    dperf_course course = dperf_course_load(trace);
    dperf_script script = {.course = &course};
    const bool done =
        dperf_lengthen_alike(self->lengthening, self->value, 1, &script, error) && stage_script(self, &script, error);
    dperf_script_free(&script);
    dperf_course_free(&course);
    return done;
}

static bool by_formulas(draft *self, dperf_trace_study *study, bool is_thorough, dperf_error *error)
{
    const bool is_derived = dperf_derive_run(study, is_thorough, self->merger, self->result, error);
    if (!is_derived || !self->lengthening) {
        return is_derived;
    }
    if (self->result->steps > DPERF_MOST_COURSE_STEPS) {
        return dperf_fail(error,
                          "the steps of the traces come to %.3g calls on so many ranks, and at most %d million can be "
                          "lengthened; record fewer steps",
                          (double)self->result->steps, DPERF_MOST_COURSE_STEPS / 1000000);
    }
    dperf_bytes content = {0};
    dperf_merger_content(self->merger, &(dperf_run_info){.complete = true}, &content);
    dperf_merger_free(self->merger);
    self->merger = dperf_merger_new();
    dperf_trace *const trace = dperf_trace_decode(content, DPERF_MAX_DECODED_BYTES, error);
    const bool done = trace && lengthen_trace(self, trace, error);
    dperf_trace_close(trace);
    return done;
}

static const dperf_trace *nearest_trace(const dperf_trace_study *study)
{
    return study->recordings.items[dperf_nearest_run(study, UINT64_MAX, &study->target)].trace;
}

/* To other ranks and sizes. */
static bool widen(draft *self, dperf_trace_study *study, dperf_error *error)
{
    if (!dperf_trace_study_design(study, error)) {
        return false;
    }
    const dperf_trace *const nearest = nearest_trace(study);
    const double written =
        (double)dperf_trace_step_count(nearest, dperf_trace_run(nearest)->ranks / 2) * study->target.values[0];
    dperf_error of_formulas;
    if (study->steps <= MOST_QUICK_RECORDED && written <= MOST_QUICK_WRITTEN &&
        by_formulas(begin_anew(self), study, false, &of_formulas)) {
        return true;
    }
    begin_anew(self);
    if (dperf_copy_run(study, self->lengthening, self->value, self->merger, self->result, error)) {
        return true;
    }
    if (study->steps > MOST_THOROUGH_RECORDED) {
        return false;
    }
    return by_formulas(begin_anew(self), study, true, &of_formulas) ||
           dperf_fail(error, "%s. Nor do formulas serve: %s", error->message, of_formulas.message);
}

/* The recordings with the value of the ladder's parameter that most of them have. */
static dperf_run_set find_rung(const dperf_trace_study *study, size_t which, double *value)
{
    dperf_run_set best = 0;
    DPERF_EACH (one, study->recordings) {
        dperf_run_set rung = 0;
        for (size_t run = 0; run < study->recordings.count; run++) {
            rung |= (dperf_run_set)(study->recordings.items[run].setting.values[which] == one->setting.values[which])
                    << run;
        }
        const bool is_target = dperf_differ_only_in(&one->setting, &study->target, which);
        if (is_target || __builtin_popcountll(rung) > __builtin_popcountll(best)) {
            best = is_target ? (dperf_run_set)1 << (one - study->recordings.items) : rung;
            *value = one->setting.values[which];
        }
        if (is_target) {
            break;
        }
    }
    return best;
}

/* From short runs with other ranks or sizes than the ladder's. */
static bool widen_and_lengthen(draft *self, const dperf_trace_study *study, size_t which, dperf_error *error)
{
    const dperf_run_set rung = find_rung(study, which, &self->value);
    const dperf_recording *const first = &study->recordings.items[__builtin_ctzll(rung)];
    if (dperf_differ_only_in(&first->setting, &study->target, which)) {
        return lengthen_trace(begin_anew(self), first->trace, error);
    }
    dperf_strings paths = {0};
    dperf_strings targets = {0};
    for (size_t run = 0; run < study->recordings.count; run++) {
        if (dperf_has_run(rung, run)) {
            dperf_strings_add(&paths, study->recordings.items[run].path);
        }
    }
    for (size_t i = 0; i < study->design.names.count; i++) {
        dperf_strings_addf(&targets, "%s=%.17g", study->design.names.items[i],
                           i == which ? self->value : study->target.values[i]);
    }
    dperf_trace_study short_runs;
    const bool done = dperf_trace_study_open(&short_runs, &paths, &targets, error) && widen(self, &short_runs, error);
    dperf_trace_study_free(&short_runs);
    dperf_strings_free(&paths);
    dperf_strings_free(&targets);
    return done;
}

static bool lengthen(draft *self, const dperf_trace_study *study, const dperf_found_ladder *found,
                     const dperf_lengthening *lengthening, dperf_error *error)
{
    self->lengthening = lengthening;
    const bool is_all = dperf_differ_only_in(&found->longest->setting, &study->target, found->which);
    if (!dperf_check_settled(lengthening, error) ||
        !(is_all ? stage_script(begin_anew(self), &lengthening->script, error)
                 : widen_and_lengthen(self, study, found->which, error))) {
        return false;
    }
    dperf_extrapolation *const result = self->result;
    const dperf_ladder *const ladder = &found->ladder;
    const double longest = ladder->values[ladder->count - 1];
    const double seen =
        lengthening->clock.ticks[ladder->count - 1] / dperf_ticks_at(&lengthening->clock, ladder->target);
    dperf_describe_lengthening(lengthening, result);
    dperf_widen(result, lengthening->compute_error, lengthening->message_error);
    dperf_doubt_reach(1 / seen, result);
    dperf_strings_addf(
        &result->notes,
        "the longest run, with %s=%.15g of %.15g, saw %.3g%% of the steps; nothing rarer can be foreseen", ladder->name,
        longest, ladder->target, 100 * seen);
    if (is_all) {
        dperf_hold_out_longest(found, result);
    }
    return true;
}

static bool reach_target(draft *self, dperf_trace_study *study, const dperf_trace **nearest, dperf_error *error)
{
    dperf_found_ladder found;
    dperf_lengthening lengthening = {0};
    dperf_error of_steps;
    bool done = false;
    const bool has_ladder = dperf_find_ladder(study, &found);
    if (has_ladder && dperf_lengthen(&found.ladder, 1, &lengthening, &of_steps)) {
        done = lengthen(self, study, &found, &lengthening, error);
        *nearest = found.longest->trace;
    } else {
        done = widen(self, study, error) || (has_ladder && dperf_fail(error, "%s", of_steps.message));
        *nearest = done ? nearest_trace(study) : NULL;
    }
    dperf_lengthening_free(&lengthening);
    dperf_found_ladder_free(&found);
    return done;
}

static int by_kind(const void *one, const void *other)
{
    const dperf_finding *const a = one;
    const dperf_finding *const b = other;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->number > b->number) - (a->number < b->number);
}

bool dperf_extrapolate(const dperf_extrapolation_request *request, dperf_extrapolation *result, dperf_error *error)
{
    *result = (dperf_extrapolation){0};
    draft self = {.result = result};
    dperf_trace_study study;
    const dperf_trace *nearest = NULL;
    bool done = dperf_trace_study_open(&study, &request->traces, &request->targets, error) &&
                reach_target(&self, &study, &nearest, error);
    if (done) {
        if (result->is_sorted) {
            dperf_strings_add(&result->notes, "its steps are sorted by their kind, which keeps their calls and their "
                                              "time and makes it quick to predict");
        }
        if (result->findings.count > 0) {
            qsort(result->findings.items, result->findings.count, sizeof *result->findings.items, by_kind);
        }
        dperf_run_info run = dperf_sum_up(&study, &request->command, nearest, result);
        done = dperf_merger_write(self.merger, &run, request->output, request->replace, error);
        dperf_run_info_free(&run);
    }
    dperf_merger_free(self.merger);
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
    dperf_strings_free(&result->notes);
    free(result->grid);
    free(result->held_out);
    *result = (dperf_extrapolation){0};
}

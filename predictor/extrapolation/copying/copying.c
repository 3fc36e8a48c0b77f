#include "predictor/extrapolation/copying/copying.h"

#include "predictor/extrapolation/copying/casting.h"
#include "predictor/extrapolation/copying/proportions.h"
#include "predictor/extrapolation/doubts.h"
#include "predictor/extrapolation/findings.h"
#include "predictor/extrapolation/validation.h"

#include <math.h>

/* In the held-out recording, and of all messages. */
static const double WORST_CALL_ERROR = 0.1;
static const double WORST_BYTE_ERROR = 0.3;
static const double MOST_LEFT_OUT = 0.02;
static const double SHAPE_ERROR = 0.1;

typedef struct {
    const dperf_trace_study *study;
    const dperf_lengthening *lengthening;
    double value;
    bool ranks_vary;
    dperf_specimen specimens[DPERF_MOST_RECORDINGS];
    dperf_run_set usable; /* those on a lattice, where the ranks vary */
    dperf_map looped;     /* sites */
} copier;

static void find_looped_sites(copier *self, const dperf_course *course)
{
    const dperf_map none = {0};
    dperf_run_loops loops = dperf_find_loops(course, self->lengthening ? &self->lengthening->growing : &none);
    DPERF_EACH (loop, loops) {
        const dperf_course_piece piece = dperf_turns(loop, loop->turns / 3, loop->turns);
        for (uint32_t rank = 0; rank < course->ranks; rank++) {
            dperf_count_sites(course, piece.begin[rank], piece.end[rank], &self->looped);
        }
    }
    /* A run too short for loops is all of one piece. */
    if (loops.count == 0) {
        dperf_count_sites(course, 0, (uint32_t)course->steps.count, &self->looped);
    }
    dperf_run_loops_free(&loops);
}

static bool examine(copier *self, dperf_error *error)
{
    const dperf_trace_study *const study = self->study;
    dperf_specimen *widest = &self->specimens[dperf_nearest_run(study, UINT64_MAX, &study->target)];
    for (size_t run = 0; run < study->recordings.count; run++) {
        self->specimens[run].recording = &study->recordings.items[run];
        self->specimens[run].course = dperf_course_load(study->recordings.items[run].trace);
    }
    for (size_t run = 0; run < study->recordings.count; run++) {
        widest = self->specimens[run].course.ranks > widest->course.ranks ? &self->specimens[run] : widest;
    }
    find_looped_sites(self, &widest->course);
    uint32_t odd_step = 0;
    if (self->ranks_vary && widest->course.has_two_sides) {
        return dperf_fail(error, "%s has an intercommunicator, which cannot be carried to other ranks",
                          widest->recording->path);
    }
    if (self->ranks_vary && !dperf_find_lattice(&widest->course, &self->looped, NULL, &widest->lattice, &odd_step)) {
        char *const name = dperf_step_name(&widest->course, odd_step);
        dperf_fail(error, "the partners of %s are no neighbours on any grid of %u ranks, and may depend on the data",
                   name, widest->course.ranks);
        free(name);
        return false;
    }
    for (size_t run = 0; run < study->recordings.count; run++) {
        dperf_specimen *const specimen = &self->specimens[run];
        specimen->has_lattice =
            self->ranks_vary &&
            (specimen == widest ||
             dperf_find_lattice(&specimen->course, &self->looped, &widest->lattice, &specimen->lattice, &odd_step));
        specimen->lattice.reach = widest->lattice.reach;
        if (specimen->has_lattice || !self->ranks_vary) {
            self->usable |= (dperf_run_set)1 << run;
            dperf_measure_specimen(specimen, &self->looped, self->ranks_vary);
        }
    }
    return self->usable & dperf_other_runs(study, (uint32_t)(widest - self->specimens)) ||
           dperf_fail(error,
                      "only %s has its ranks on a grid; record counts of the same kind, such as cubes or powers of two",
                      widest->recording->path);
}

/* The nearest recording that has every place of the aim's lattice. */
static bool choose_lender(dperf_aim *aim)
{
    for (dperf_run_set left = aim->runs; left;) {
        const uint32_t run = dperf_nearest_run(aim->study, left, aim->setting);
        aim->lender = &aim->specimens[run];
        if (!aim->lattice || dperf_can_lend(&aim->lender->lattice, aim->lattice)) {
            return true;
        }
        left &= ~((dperf_run_set)1 << run);
    }
    return false;
}

typedef struct {
    dperf_proportions proportions;
    dperf_load load;
    double left_out;
    char *left_out_name;
    bool is_sorted;
} performance;

/* It works on a course of its own, since the sizes in that change. */
static bool perform(const copier *self, const dperf_aim *aim, bool in_full, dperf_merger *merger, performance *done,
                    dperf_error *error)
{
    dperf_course course = dperf_course_load(aim->lender->course.trace);
    dperf_script script = {.course = &course};
    const double copies = dperf_repeat_factor(aim, NULL) != 1 ? INFINITY : aim->setting->values[0] / course.ranks;
    bool is_done = true;
    if (in_full && self->lengthening) {
        is_done = dperf_lengthen_alike(self->lengthening, self->value, copies, &script, error);
    } else {
        dperf_keep_length(&self->looped, copies, &script);
    }
    dperf_casting *casting = NULL;
    if (is_done) {
        *done = (performance){dperf_apply_proportions(aim, &script), .is_sorted = script.is_sorted};
        casting = aim->lattice ? dperf_casting_new(&script, &aim->lender->lattice, aim->lattice) : NULL;
        const dperf_cast cast = casting ? dperf_cast_of(casting) : (dperf_cast){0};
        is_done = dperf_stage(&script, casting ? &cast : NULL, merger, &done->load, error);
    }
    uint32_t step = 0;
    if (is_done && casting && (done->left_out = dperf_messages_left_out(casting, &step)) > 0) {
        done->left_out_name = dperf_step_name(&course, step);
        is_done = done->left_out <= MOST_LEFT_OUT * done->load.calls ||
                  dperf_fail(error, "the partners of %s are no neighbours on the grid", done->left_out_name);
    }
    dperf_casting_free(casting);
    dperf_script_free(&script);
    dperf_course_free(&course);
    return is_done;
}

/* Predicts the nearest recording that the others can lend to. */
static bool hold_out(const copier *self, dperf_extrapolation *result, dperf_error *error)
{
    const dperf_trace_study *const study = self->study;
    for (dperf_run_set left = self->usable; left;) {
        const uint32_t run = dperf_nearest_run(study, left, &study->target);
        const dperf_specimen *const held = &self->specimens[run];
        left &= ~((dperf_run_set)1 << run);
        dperf_aim aim = {study, self->specimens,           self->usable & dperf_other_runs(study, run),
                         NULL,  &held->recording->setting, self->ranks_vary ? &held->lattice : NULL};
        /* One recording alone shows no change, and would fail for that. */
        if ((aim.runs & (aim.runs - 1)) == 0 || !choose_lender(&aim)) {
            continue;
        }
        performance done = {0};
        const bool is_done = perform(self, &aim, false, NULL, &done, error);
        free(done.left_out_name);
        result->held_out = dperf_copy_string(held->recording->path);
        result->held_out_call_error = fabs(done.load.calls / held->load.calls - 1);
        result->held_out_byte_error = fabs(done.load.bytes - held->load.bytes) / fmax(1, held->load.bytes);
        result->held_out_compute_error = done.load.ns / fmax(1, held->load.ns) - 1;
        result->has_same_calls = result->held_out_call_error == 0;
        return is_done &&
               ((result->held_out_call_error <= WORST_CALL_ERROR && result->held_out_byte_error <= WORST_BYTE_ERROR) ||
                dperf_fail(error,
                           "copying the other traces gives %s, which was held back as a test, with its calls %.0f%% "
                           "off and its sizes %.0f%%",
                           held->recording->path, 100 * result->held_out_call_error,
                           100 * result->held_out_byte_error));
    }
    return true;
}

static bool aim_at_target(const copier *self, dperf_aim *aim, dperf_lattice *lattice, dperf_error *error)
{
    const dperf_trace_study *const study = self->study;
    *aim = (dperf_aim){study, self->specimens, self->usable, NULL, &study->target, self->ranks_vary ? lattice : NULL};
    dperf_lattice seen[DPERF_MOST_RECORDINGS];
    size_t count = 0;
    for (dperf_run_set left = self->usable; self->ranks_vary && left; count++) {
        const uint32_t run = dperf_nearest_run(study, left, &study->target);
        seen[count] = self->specimens[run].lattice;
        left &= ~((dperf_run_set)1 << run);
    }
    const uint32_t ranks = dperf_setting_ranks(&study->target);
    if (self->ranks_vary && !dperf_lattice_for(seen, count, ranks, lattice)) {
        return dperf_fail(error, "%u ranks do not fill a grid like those of the traces%s", ranks,
                          seen->is_halved ? ", which takes a power of two" : "");
    }
    if (!choose_lender(aim)) {
        char *const text = dperf_shape_text(&lattice->shape, lattice->axes > 2 ? 3 : 2);
        dperf_fail(error,
                   "no trace has the corners, edges and inside of a grid of %s; both need %u ranks along each axis",
                   text, 2 * lattice->reach + 1);
        free(text);
        return false;
    }
    return true;
}

static void describe(const dperf_aim *aim, const performance *done, dperf_extrapolation *result)
{
    const dperf_proportions *const found = &done->proportions;
    const dperf_design *const design = &aim->study->design;
    result->steps = (uint64_t)done->load.calls;
    result->is_sorted = done->is_sorted;
    result->grid =
        aim->lattice && aim->lattice->axes > 1 ? dperf_shape_text(&aim->lattice->shape, aim->lattice->axes) : NULL;
    dperf_add_finding(
        result, DPERF_FINDING_CALL, dperf_copy_string("each rank"), "copies",
        dperf_format("%s in %s", aim->lattice ? "the rank with its place" : "itself", aim->lender->recording->path));
    if (found->repeats != 1) {
        dperf_add_finding(result, DPERF_FINDING_CALL, dperf_copy_string("its loops"), "count",
                          dperf_format("about %.4g times as many", found->repeats));
    }
    dperf_add_finding(result, DPERF_FINDING_COMPUTE, dperf_copy_string("all of a rank's loops, as they were recorded"),
                      "ns", dperf_curve_text(&found->loop_compute, design, 1));
    result->findings.items[result->findings.count - 1].share = 1;
    dperf_widen(result, found->repeat_error,
                hypot(found->repeat_error, fmax(found->byte_error, result->held_out_byte_error)));
    dperf_widen(result, result->held_out_call_error, result->held_out_call_error);
    dperf_doubt_compute(found->compute_error, result);
    dperf_doubt_distance(aim->study, "the compute", result);
    if (!result->held_out) {
        dperf_doubt_untested(aim->lender->recording->path, result);
    }
    if (found->guesses_shape) {
        dperf_strings_addf(&result->warnings,
                           "the ranks are taken to form a grid of %s, so each one's part has another shape than in the "
                           "recordings; the interval allows for a program that divides its problem otherwise",
                           result->grid);
        dperf_widen(result, 0, SHAPE_ERROR);
    }
    if (done->left_out > 0) {
        dperf_strings_addf(
            &result->warnings,
            "%.0f messages outside the loops, such as those of %s, go to no neighbour on the grid and are left out",
            done->left_out, done->left_out_name);
        dperf_widen(result, 0, done->left_out / done->load.calls);
    }
}

bool dperf_copy_run(const dperf_trace_study *study, const dperf_lengthening *lengthening, double value,
                    dperf_merger *merger, dperf_extrapolation *result, dperf_error *error)
{
    copier *const self = dperf_alloc(1, sizeof *self);
    *self = (copier){study, lengthening, value, .ranks_vary = study->design.varies[0]};
    dperf_aim aim;
    dperf_lattice lattice;
    performance done = {0};
    const bool is_done = examine(self, error) && aim_at_target(self, &aim, &lattice, error) &&
                         hold_out(self, result, error) && perform(self, &aim, true, merger, &done, error);
    if (is_done) {
        describe(&aim, &done, result);
    }
    free(done.left_out_name);
    for (size_t run = 0; run < study->recordings.count; run++) {
        dperf_specimen_free(&self->specimens[run]);
    }
    dperf_map_free(&self->looped);
    free(self);
    return is_done;
}

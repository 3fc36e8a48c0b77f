#include "predictor/extrapolation/validation.h"

#include "predictor/extrapolation/outline/alignment.h"
#include "predictor/extrapolation/requests.h"
#include "predictor/extrapolation/unfolding/unfolding.h"

#include <math.h>
#include <string.h>

/* Of what has no exact formula, in a recording that was not seen. */
static const double WORST_ERROR = 0.15;

typedef struct {
    const dperf_outline *outline;
    const dperf_recording *recording;
    bool is_exact;
    bool follows_arrivals; /* so sizes and partners may come in another order */
    uint32_t rank;
    size_t step;
    bool differs;
    uint32_t differing_site;
    double bytes;
    double byte_distance;
} comparison;

static void note_looseness(void *context, const dperf_statement *statement, uint32_t depth)
{
    (void)depth;
    ((comparison *)context)->is_exact &= !statement->is_dealt && !statement->rounds.history;
}

static bool are_partners_equal(const dperf_event *made, const dperf_event *recorded)
{
    return made->send.rank == recorded->send.rank &&
           dperf_posted_receive(made).rank == dperf_posted_receive(recorded).rank;
}

static bool is_same_call(const comparison *self, const dperf_unfolded_call *call)
{
    const dperf_recorded_step *const step = &self->recording->steps.items[self->step];
    const dperf_event *const made = &call->event;
    const dperf_event *const recorded = dperf_recorded_event(self->recording, self->step);
    return made->call == recorded->call && made->comm == recorded->comm && made->root == recorded->root &&
           (self->follows_arrivals || are_partners_equal(made, recorded)) &&
           (!dperf_names_requests(made->call) || made->request_count == step->request_count) &&
           made->send_size_count == recorded->send_size_count &&
           made->receive_size_count == recorded->receive_size_count && made->member_count == recorded->member_count &&
           (!made->member_count ||
            memcmp(made->members, recorded->members, made->member_count * sizeof *made->members) == 0);
}

static void begin_rank(void *context, uint32_t rank)
{
    comparison *const self = context;
    self->rank = rank;
    self->step = self->recording->rank_starts[rank];
}

static void compare_call(void *context, const dperf_unfolded_call *call)
{
    comparison *const self = context;
    const double bytes = (double)dperf_event_bytes_sent(&call->event);
    self->bytes += bytes;
    if (!self->is_exact || self->differs) {
        return;
    }
    const bool is_recorded = self->step < self->recording->rank_starts[self->rank + 1];
    self->differs = !is_recorded || !is_same_call(self, call);
    self->differing_site = call->site;
    if (!self->differs) {
        self->byte_distance +=
            fabs(bytes - (double)dperf_event_bytes_sent(dperf_recorded_event(self->recording, self->step++)));
    }
}

static bool end_rank(void *context, dperf_error *error)
{
    const comparison *const self = context;
    if (!self->is_exact || (!self->differs && self->step == self->recording->rank_starts[self->rank + 1])) {
        return true;
    }
    char *const name = dperf_known_site_name(&self->outline->study->catalogue, self->differing_site);
    dperf_fail(error, "on rank %u, %s comes out otherwise than it was recorded", self->rank, name);
    free(name);
    return false;
}

/* Sets the figures of the validation. */
static bool regenerate(const dperf_outline *outline, const dperf_recording *recording, dperf_validation *figures,
                       dperf_error *error)
{
    comparison self = {outline, recording, .is_exact = true, .follows_arrivals = recording->depends_on_arrival};
    dperf_outline_visit(outline, note_looseness, &self);
    dperf_unfolded unfolded;
    if (!dperf_unfold(outline, &recording->setting, &(dperf_call_sink){&self, begin_rank, compare_call, end_rank, NULL},
                      &unfolded, error)) {
        return false;
    }
    double bytes = 0;
    for (size_t step = 0; step < recording->steps.count; step++) {
        bytes += (double)dperf_event_bytes_sent(dperf_recorded_event(recording, step));
    }
    figures->is_exact = self.is_exact;
    figures->call_error = fabs((double)unfolded.steps / (double)recording->steps.count - 1);
    figures->byte_error =
        (self.is_exact && !self.follows_arrivals ? self.byte_distance : fabs(self.bytes - bytes)) / fmax(1, bytes);
    figures->may_leave_messages |= unfolded.leaves_messages;
    return fmax(figures->call_error, figures->byte_error) <= WORST_ERROR ||
           dperf_fail(error, "the number of calls comes out %.0f%% off, and the sizes %.0f%%",
                      100 * figures->call_error, 100 * figures->byte_error);
}

dperf_run_set dperf_other_runs(const dperf_trace_study *study, uint32_t run)
{
    const dperf_recording *const recordings = study->recordings.items;
    dperf_run_set others = 0;
    for (uint32_t other = 0; other < study->recordings.count; other++) {
        others |= (dperf_run_set)(dperf_setting_distance(&study->design, &recordings[run].setting,
                                                         &recordings[other].setting) > 0)
                  << other;
    }
    return others;
}

static bool hold_out(const dperf_outline *outline, dperf_expressions *pool, dperf_validation *validation,
                     dperf_error *error)
{
    const dperf_trace_study *const study = outline->study;
    const dperf_recording *const recording = &study->recordings.items[validation->held_out];
    dperf_validation figures = *validation;
    dperf_outline rest;
    const bool holds =
        dperf_relearn_outline(outline, dperf_other_runs(study, validation->held_out), pool, &rest, error) &&
        regenerate(&rest, recording, &figures, error);
    dperf_statements_free(&rest.body);
    figures.may_leave_messages = validation->may_leave_messages;
    *validation = figures;
    return holds || dperf_fail(error,
                               "the pattern of the other traces does not carry over to %s, which was held back as a "
                               "test, so it may depend on the data: %s",
                               recording->path, error->message);
}

bool dperf_validate(const dperf_outline *outline, dperf_expressions *pool, dperf_validation *validation,
                    dperf_error *error)
{
    const dperf_trace_study *const study = outline->study;
    *validation = (dperf_validation){.is_nearest = true};
    DPERF_EACH (recording, study->recordings) {
        if (!regenerate(outline, recording, validation, error)) {
            return dperf_fail(error, "the formulas that fit the traces do not give back %s: %s", recording->path,
                              error->message);
        }
    }
    /* The largest run may be the only one with ranks inside its grid, and then the next one is a fair test. */
    validation->held_out = dperf_nearest_run(study, outline->runs, &study->target);
    if (hold_out(outline, pool, validation, error)) {
        return true;
    }
    validation->held_out = dperf_nearest_run(study, dperf_other_runs(study, validation->held_out), &study->target);
    validation->is_nearest = false;
    return hold_out(outline, pool, validation, &(dperf_error){{0}});
}

#include "predictor/extrapolation/steps/lengthening.h"

#include "predictor/extrapolation/findings.h"

#include <math.h>

enum {
    LEAST_TYPICAL_TICKS = 20,
    IRREGULAR_TICKS = 60, /* that stand for a run without a period */
    LEAST_WARM_UP_TICKS = 4
};

static const double NOTABLE_DRIFT = 0.02;
static const double BYTES_IN_TIME = 0.3;    /* the share of a run that the sizes of its messages may decide */
static const double WORST_DRIFT = 0.6;      /* bounds that are 5 times apart */
static const double MOST_UNEXPLAINED = 0.1; /* of the calls that the longest run adds */
static const double NOTABLE_SHARE = 0.03;   /* of a rank's compute, in one stretch outside the loops */
static const double LEAST_PHASE = 0.2;      /* of the visits to a site, in a loop that grows with the steps */
static const double SAME_CALLS = 0.02;

static void sites_of_settled_turns(const dperf_run_loop *loop, const dperf_map *wanted, dperf_map *sites)
{
    const dperf_course_piece piece = dperf_turns(loop, loop->turns / 3, loop->turns);
    for (uint32_t step = piece.begin[loop->anchor.rank]; step < piece.end[loop->anchor.rank]; step++) {
        const uint64_t site = dperf_event_at(loop->course, step)->site;
        if (dperf_map_find(wanted, site)) {
            dperf_count_up(sites, site);
        }
    }
}

/* A step of each kind's first turn that tells it best from the others: the one at the rarest site. */
static char *name_kind(const dperf_run_loop *loop, uint32_t turn)
{
    const uint32_t rank = loop->anchor.rank;
    const dperf_course_piece piece = dperf_turns(loop, turn, turn + 1);
    dperf_map counts = {0};
    dperf_count_sites(loop->course, dperf_cut_at(loop, 0)[rank], dperf_cut_at(loop, loop->turns)[rank], &counts);
    uint32_t rarest = piece.end[rank] - 1;
    for (uint32_t step = piece.begin[rank]; step < piece.end[rank]; step++) {
        rarest = dperf_count_of(&counts, dperf_event_at(loop->course, step)->site) <
                         dperf_count_of(&counts, dperf_event_at(loop->course, rarest)->site)
                     ? step
                     : rarest;
    }
    dperf_map_free(&counts);
    return dperf_step_name(loop->course, rarest);
}

/* What is to come, with the standard errors of its calls and its compute. */
typedef struct {
    dperf_load load;
    dperf_load error;
    double drift_calls;
    double drift_ns;
    double worst; /* the largest part of the drift, in its own terms */
    char *cause;
} outlook;

static void note_drift(outlook *self, dperf_load load, double error, bool is_compute, char *cause)
{
    self->drift_calls += is_compute ? 0 : load.calls * error;
    self->drift_ns += load.ns * error;
    const bool is_worst = (load.ns + load.calls) * error > self->worst;
    free(is_worst ? self->cause : cause);
    self->cause = is_worst ? cause : self->cause;
    self->worst = fmax(self->worst, (load.ns + load.calls) * error);
}

static char *drift_text(const char *what, char *where, double change)
{
    char *const text = dperf_format("%s %s %s by %.0f%% in the later part of the longest run", what, where,
                                    change > 0 ? "rose" : "fell", 100 * fabs(change));
    free(where);
    return text;
}

static dperf_load review_kinds(const dperf_future *future, outlook *self)
{
    const dperf_run_loop *const loop = future->loop;
    const double now = dperf_ticks_seen(future);
    const double growth = dperf_compute_growth(future, loop->anchor.rank, now, now + future->ticks_to_come);
    dperf_map done = {0};
    dperf_load sum = {0};
    for (uint32_t turn = future->turns; turn-- > 0;) {
        const dperf_kind_future *const kind = &future->kinds[loop->kinds.items[turn]];
        if (dperf_count_up(&done, loop->kinds.items[turn]) > 1 || kind->turns == 0) {
            continue;
        }
        const dperf_load one = dperf_load_of(loop->course, dperf_turns(loop, turn, turn + 1));
        const dperf_load load = {one.calls * kind->turns, one.bytes * kind->turns, one.ns * kind->turns * growth};
        sum = (dperf_load){sum.calls + load.calls, sum.bytes + load.bytes, sum.ns + load.ns};
        self->error.calls += load.calls * kind->error;
        self->error.ns += load.ns * kind->error;
        if (kind->change != 0) {
            note_drift(self, load, kind->error, false,
                       drift_text("the calls in each step to", name_kind(loop, turn), kind->change));
        } else if (kind->is_lone) {
            char *const name = name_kind(loop, turn);
            note_drift(self, load, kind->error, false,
                       dperf_format("%s came only once, so late that it may come again", name));
            free(name);
        }
    }
    dperf_map_free(&done);
    return sum;
}

static dperf_load review_loop(const dperf_future *future, const dperf_step_clock *clock, outlook *self)
{
    const dperf_load load = review_kinds(future, self);
    const double now = dperf_ticks_seen(future);
    const double compute_error = dperf_trend_error(&future->compute, now, now + future->ticks_to_come);
    const double clock_error = dperf_clock_error(clock);
    self->load = (dperf_load){self->load.calls + load.calls, self->load.bytes + load.bytes, self->load.ns + load.ns};
    self->error.calls += load.calls * clock_error;
    self->error.ns += load.ns * hypot(clock_error, compute_error);
    if (future->compute.regime != DPERF_SETTLED) {
        note_drift(self, load, compute_error, true,
                   drift_text("the compute of each step with", name_kind(future->loop, future->turns - 1),
                              future->compute.change));
    }
    if (!clock->is_exact) {
        note_drift(self, load, clock_error, false,
                   dperf_format("the steps for each unit of %s %s by %.0f%% from one run to the next",
                                clock->ladder->name, clock->pace.change > 0 ? "rose" : "fell",
                                100 * fabs(clock->pace.change)));
    }
    return load;
}

/* Work outside the loops may grow with the value too, as when a history is written at the end. */
static void grow_stretch(const dperf_ladder *ladder, uint32_t step, uint32_t in_shorter, double rank_ns)
{
    const size_t last = ladder->count - 1;
    float *const ns = &ladder->courses[last]->steps.items[step].compute_ns;
    const double shorter = ladder->courses[last - 1]->steps.items[in_shorter].compute_ns;
    const double ratio = ladder->values[last] / ladder->values[last - 1];
    if (*ns - shorter > NOTABLE_SHARE * rank_ns && *ns > shorter * (1 + ratio) / 2) {
        *ns += (float)((*ns - shorter) * (ladder->target - ladder->values[last]) /
                       (ladder->values[last] - ladder->values[last - 1]));
    }
}

static void grow_ends(const dperf_ladder *ladder, const dperf_run_loops *loops)
{
    const dperf_course *const longer = ladder->courses[ladder->count - 1];
    const dperf_course *const shorter = ladder->courses[ladder->count - 2];
    const dperf_run_loop *const last_loop = &loops->items[loops->count - 1];
    for (uint32_t rank = 0; rank < longer->ranks; rank++) {
        const double ns = dperf_compute_of(longer, dperf_whole_course(longer), rank);
        const uint32_t length = shorter->starts[rank + 1] - shorter->starts[rank];
        const uint32_t outside[] = {dperf_cut_at(loops->items, 0)[rank] - longer->starts[rank],
                                    longer->starts[rank + 1] - dperf_cut_at(last_loop, last_loop->turns)[rank]};
        for (uint32_t end = 0; end < 2; end++) {
            for (uint32_t i = 0; i < outside[end] && i < length; i++) {
                const uint32_t step = end ? longer->starts[rank + 1] - 1 - i : longer->starts[rank] + i;
                const uint32_t like = end ? shorter->starts[rank + 1] - 1 - i : shorter->starts[rank] + i;
                if (dperf_event_at(longer, step)->site != dperf_event_at(shorter, like)->site) {
                    break;
                }
                grow_stretch(ladder, step, like, ns);
            }
        }
    }
}

/* The visits to a site that the longest run adds must lie in turns that go on. */
static bool check_explained(const dperf_lengthening *self, dperf_error *error)
{
    const dperf_course *const longer = self->script.course;
    const dperf_course *const shorter = self->ladder->courses[self->ladder->count - 2];
    dperf_map explained = {0};
    dperf_count_sites(shorter, 0, (uint32_t)shorter->steps.count, &explained);
    for (const dperf_future *future = self->futures; future < self->futures + self->script.loops.count; future++) {
        for (uint32_t turn = 0; turn < future->turns; turn++) {
            const dperf_course_piece piece = dperf_turns(future->loop, turn, turn + 1);
            for (uint32_t rank = 0; future->kinds[future->loop->kinds.items[turn]].turns > 0 && rank < longer->ranks;
                 rank++) {
                dperf_count_sites(longer, piece.begin[rank], piece.end[rank], &explained);
            }
        }
    }
    dperf_map visits = {0};
    double unexplained = 0;
    uint32_t example = 0;
    for (uint32_t step = 0; step < longer->steps.count; step++) {
        const uint64_t site = dperf_event_at(longer, step)->site;
        if (dperf_count_up(&visits, site) > dperf_count_of(&explained, site)) {
            example = unexplained++ > 0 ? example : step;
        }
    }
    dperf_map_free(&visits);
    dperf_map_free(&explained);
    if (self->main && unexplained <= MOST_UNEXPLAINED * (double)(longer->steps.count - shorter->steps.count)) {
        return true;
    }
    char *const name = dperf_step_name(longer, example);
    dperf_fail(
        error,
        "%s comes more often as %s rises, but in no loop whose turns can be repeated; give longer runs with --from",
        name, self->ladder->name);
    free(name);
    return false;
}

static dperf_load *loads_before_cuts(const dperf_run_loop *loop)
{
    dperf_load *const before = dperf_alloc(loop->turns + 1, sizeof *before);
    for (uint32_t turn = 0; turn < loop->turns; turn++) {
        const dperf_load load = dperf_load_of(loop->course, dperf_turns(loop, turn, turn + 1));
        before[turn + 1] =
            (dperf_load){before[turn].calls + load.calls, before[turn].bytes + load.bytes, before[turn].ns + load.ns};
    }
    return before;
}

static void weigh_errors(dperf_lengthening *self, const outlook *ahead)
{
    const dperf_load total = dperf_script_load(&self->script);
    double byte_error = 0;
    DPERF_EACH (passage, self->script.passages) {
        byte_error +=
            passage->byte_error * dperf_passage_load(self->script.course, passage).bytes / fmax(1, total.bytes);
    }
    /* The outlook's times are those of single turns, so only their shares count. */
    const double ahead_share = fmin(1, ahead->load.calls / total.calls);
    const double call_error = ahead->error.calls / total.calls;
    self->compute_error = ahead_share * ahead->error.ns / fmax(1, ahead->load.ns);
    self->message_error = hypot(call_error, byte_error);
    self->drift = fmax(ahead->drift_calls / total.calls, ahead_share * ahead->drift_ns / fmax(1, ahead->load.ns));
    if (BYTES_IN_TIME * byte_error > fmax(self->drift, NOTABLE_DRIFT)) {
        self->drift = BYTES_IN_TIME * byte_error;
        self->drifting =
            dperf_copy_string("the sizes of the messages were still changing at the end of the longest run");
    } else if (self->drift > NOTABLE_DRIFT) {
        self->drifting = dperf_copy_string(ahead->cause);
    }
}

bool dperf_lengthen(const dperf_ladder *ladder, double copies, dperf_lengthening *result, dperf_error *error)
{
    *result = (dperf_lengthening){.ladder = ladder, .script.course = ladder->courses[ladder->count - 1]};
    dperf_find_growing_sites(ladder, &result->growing);
    result->script.loops = dperf_find_loops(result->script.course, &result->growing);
    result->futures = dperf_alloc(result->script.loops.count, sizeof *result->futures);
    outlook ahead = {0};
    double most = 0;
    for (size_t i = 0; i < result->script.loops.count; i++) {
        const dperf_run_loop *const loop = &result->script.loops.items[i];
        dperf_map sites = {0};
        sites_of_settled_turns(loop, &result->growing, &sites);
        dperf_step_clock clock;
        const bool grows = dperf_choose_clock(ladder, loop->anchor.rank, &sites, &clock);
        dperf_map_free(&sites);
        result->futures[i] = dperf_future_of(loop, grows ? dperf_ticks_of_cuts(loop, clock.site) : NULL);
        if (grows) {
            dperf_foresee(&result->futures[i], &clock);
            const dperf_load load = review_loop(&result->futures[i], &clock, &ahead);
            if (load.ns + load.calls > most) {
                most = load.ns + load.calls;
                result->main = &result->futures[i];
                result->clock = clock;
            }
        }
    }
    const bool is_explained = check_explained(result, error);
    if (is_explained) {
        result->before = loads_before_cuts(result->main->loop);
        grow_ends(ladder, &result->script.loops);
        dperf_write_script(&result->script, result->futures, copies);
        weigh_errors(result, &ahead);
    }
    free(ahead.cause);
    return is_explained;
}

static void free_futures(dperf_future *futures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        dperf_future_free(&futures[i]);
    }
    free(futures);
}

void dperf_lengthening_free(dperf_lengthening *lengthening)
{
    free_futures(lengthening->futures, lengthening->script.loops.count);
    dperf_script_free(&lengthening->script);
    dperf_map_free(&lengthening->growing);
    free(lengthening->before);
    free(lengthening->drifting);
}

bool dperf_check_settled(const dperf_lengthening *lengthening, dperf_error *error)
{
    const dperf_ladder *const ladder = lengthening->ladder;
    return lengthening->drift <= WORST_DRIFT ||
           dperf_fail(error,
                      "the run has not settled by %s=%.15g: %s. That leaves its time open by more than a factor of 5; "
                      "give longer runs with --from, or aim at fewer steps",
                      ladder->name, ladder->values[ladder->count - 1], lengthening->drifting);
}

void dperf_describe_lengthening(const dperf_lengthening *lengthening, dperf_extrapolation *result)
{
    for (const dperf_future *future = lengthening->futures;
         future < lengthening->futures + lengthening->script.loops.count; future++) {
        const dperf_run_loop *const loop = future->loop;
        for (uint32_t turn = 0, kind = 0; turn < future->turns; turn++) {
            const bool is_first = loop->kinds.items[turn] == kind;
            if (!is_first || future->kinds[kind++].turns < 0.5) {
                continue;
            }
            char *const name = name_kind(loop, turn);
            dperf_add_finding(result, DPERF_FINDING_CALL, dperf_format("steps with %s", name), "more",
                              dperf_format("%.0f", future->kinds[kind - 1].turns));
            free(name);
        }
        if (future->compute.regime == DPERF_GROWING) {
            const dperf_law law = future->compute.law;
            const double level = future->compute.level;
            dperf_add_finding(result, DPERF_FINDING_COMPUTE, name_kind(loop, future->turns - 1), "growth",
                              dperf_format("%.3g + %.3g * step^%g", law.base / level, law.factor / level, law.power));
            result->findings.items[result->findings.count - 1].share = future == lengthening->main;
        }
    }
    if (lengthening->drifting) {
        dperf_strings_addf(&result->warnings,
                           "the run had not settled: %s. The interval allows for that, and longer runs would narrow it",
                           lengthening->drifting);
    }
}

/* The ticks after which the main loop's turns come round again, or 0. */
static double period_ticks(const dperf_lengthening *lengthening)
{
    const dperf_future *const main = lengthening->main;
    return main->period ? dperf_ticks_seen(main) - main->ticks[main->turns - main->period] : 0;
}

static double ticks_in_step(const dperf_step_clock *clock)
{
    return clock->is_exact ? clock->pace.level : 1;
}

double dperf_typical_value(const dperf_lengthening *lengthening, double most)
{
    const dperf_step_clock *const clock = &lengthening->clock;
    const double step = ticks_in_step(clock);
    const double period = period_ticks(lengthening);
    const double window = period > 0 ? period * ceil(LEAST_TYPICAL_TICKS * step / period) : IRREGULAR_TICKS * step;
    const double outside = clock->ticks[clock->ladder->count - 1] - dperf_ticks_seen(lengthening->main);
    const double ticks = outside + window + fmax(LEAST_WARM_UP_TICKS * step, window / 10);
    const double least = dperf_value_at_ticks(clock, outside + 2 * LEAST_WARM_UP_TICKS * step);
    return fmin(fmin(dperf_value_at_ticks(clock, ticks), fmax(most, least)),
                clock->ladder->values[clock->ladder->count - 1]);
}

/* As the main loop was recorded, up to a number of its ticks. */
static dperf_load load_before(const dperf_lengthening *like, double ticks)
{
    uint32_t turn = 0;
    while (turn < like->main->turns && like->main->ticks[turn] < ticks - 0.5) {
        turn++;
    }
    return like->before[turn];
}

/* By how much the steps to come differ from those of the last `window` ticks of a run with that value. */
static dperf_load correction(const dperf_lengthening *like, double value, double window)
{
    const dperf_future *const main = like->main;
    const double end =
        dperf_ticks_seen(main) - (like->clock.ticks[like->ladder->count - 1] - dperf_ticks_at(&like->clock, value));
    const dperf_load first = load_before(like, end - window);
    const dperf_load last = load_before(like, end);
    const dperf_run_loop *const loop = main->loop;
    dperf_load rest = {-last.calls, -last.bytes, -last.ns};
    DPERF_EACH (passage, like->script.passages) {
        if (passage->model.begin >= dperf_cut_at(loop, 0) && passage->model.begin < dperf_cut_at(loop, main->turns)) {
            const dperf_load load = dperf_passage_load(loop->course, passage);
            rest = (dperf_load){rest.calls + load.calls, rest.bytes + load.bytes, rest.ns + load.ns};
        }
    }
    const double windows = (dperf_ticks_seen(main) + main->ticks_to_come - end) / window;
    double calls = rest.calls / windows / (last.calls - first.calls);
    calls = fabs(calls - 1) > SAME_CALLS && isfinite(calls) ? calls : 1;
    const double bytes = rest.bytes / windows / (last.bytes - first.bytes) / calls;
    const double ns = rest.ns / windows / (last.ns - first.ns) / calls;
    return (dperf_load){calls, isfinite(bytes) ? bytes : 1, isfinite(ns) ? ns : 1};
}

static bool foresee_alike(const dperf_lengthening *like, double value, const dperf_run_loop *loop, dperf_future *future)
{
    dperf_map sites = {0};
    sites_of_settled_turns(loop, &like->growing, &sites);
    dperf_step_clock clock;
    const bool grows = dperf_choose_clock(like->ladder, like->main->loop->anchor.rank, &sites, &clock) &&
                       dperf_ticks_at(&clock, value) > 0;
    dperf_map_free(&sites);
    *future = dperf_future_of(loop, grows ? dperf_ticks_of_cuts(loop, clock.site) : NULL);
    if (!grows) {
        return false;
    }
    dperf_map counts = {0};
    const uint32_t *const starts = loop->course->starts + loop->anchor.rank;
    dperf_count_sites(loop->course, starts[0], starts[1], &counts);
    const double visits = dperf_count_of(&counts, clock.site);
    dperf_map_free(&counts);
    /* The set-up may go round the same calls as the steps, and another phase may too. */
    const double share = future->ticks[loop->turns] / visits;
    if (share < LEAST_PHASE) {
        return false;
    }
    /* With more neighbours, a rank comes to the same site more often in each step. */
    double multiple = (share < 1 - 2 * LEAST_PHASE ? share : 1) * visits / dperf_ticks_at(&clock, value);
    const double in_step = multiple * clock.pace.level;
    multiple *=
        clock.is_exact && in_step > 0.5 && fabs(rint(in_step) / in_step - 1) < 0.1 ? rint(in_step) / in_step : 1;
    const double to_come = multiple * (dperf_ticks_at(&clock, like->ladder->target) - dperf_ticks_at(&clock, value));
    const double per_main_tick = multiple * clock.pace.level / like->clock.pace.level;
    const double usable = fmax(dperf_ticks_seen(future) / per_main_tick - 2 * ticks_in_step(&like->clock), 1);
    const double period = period_ticks(like);
    const double window =
        period > 0 && period <= usable ? period * fmax(1, floor(0.85 * usable / period)) : ceil(0.75 * usable);
    const dperf_load factors = correction(like, value, window);
    dperf_repeat_last(future, window * per_main_tick, to_come * factors.calls);
    future->compute_scale = factors.ns;
    future->byte_scale = factors.bytes;
    return true;
}

bool dperf_lengthen_alike(const dperf_lengthening *like, double value, double copies, dperf_script *script,
                          dperf_error *error)
{
    script->loops = dperf_find_loops(script->course, &like->growing);
    dperf_future *const futures = dperf_alloc(script->loops.count, sizeof *futures);
    bool grows = false;
    for (size_t i = 0; i < script->loops.count; i++) {
        grows |= foresee_alike(like, value, &script->loops.items[i], &futures[i]);
    }
    if (grows) {
        dperf_write_script(script, futures, copies);
    }
    free_futures(futures, script->loops.count);
    return grows || dperf_fail(error,
                               "the run on %u ranks with %s=%.15g shows no loop that grows in the longer runs; record "
                               "it with a larger value",
                               script->course->ranks, like->ladder->name, value);
}

void dperf_keep_length(const dperf_map *looped_sites, double copies, dperf_script *script)
{
    script->loops = dperf_find_loops(script->course, looped_sites);
    dperf_future *const futures = dperf_alloc(script->loops.count, sizeof *futures);
    for (size_t i = 0; i < script->loops.count; i++) {
        futures[i] = dperf_future_of(&script->loops.items[i], NULL);
    }
    dperf_write_script(script, futures, copies);
    free_futures(futures, script->loops.count);
}

#include "cli/campaign/values.h"

#include "common/probes/system_facts.h"
#include "predictor/extrapolation/steps/ladder.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_ATTEMPTS = 4,
    LEAST_RUNS = 3,
    LEAST_STEPS = 16, /* that a run must have for its drift to be tested */
    KEPT_SIZES = 4,
    MANY_MORE = 4, /* times the ranks on which the sizes are tried */
    MOST_WORK_STEPS = 3
};

/* Shares of the target. The longest run goes a little past 2%, so that what comes at a round step lies inside it. */
static const double FIRST_SHARE = 0.001;
static const double SEEN_SHARE = 0.0205;
static const double MOST_SETTLING_SHARE = 0.26;
static const double WHOLE_SHARE = 0.5; /* beyond which the target itself is run */
static const double PROBE_GROWTH = 4;
static const double WORK_STEP = 2.8; /* between sizes that are run on many ranks */
static const double SETTLED_DRIFT = 0.05;
static const double MOST_CALLS = 2.5e7; /* in one run, so that all of them can be studied together */
/* Seconds. */
static const double TELLING_RUN = 1.5;  /* of a size that shows how the program scales */
static const double TELLING_RANK = 0.4; /* of compute that such a run must have for each of many ranks */
static const double CHEAP_RUN = 3;      /* that is simply made in full */
static const double BRIEF_LADDER = 15;  /* for which a size is chosen, where the size is free */
static const double WIDE_RUN = 20;      /* of the steps of a run on many ranks */

double dperf_usable_memory(void)
{
    char line[128];
    const double available = dperf_find_line("/proc/meminfo", "MemAvailable:", line, sizeof line)
                                 ? 1024 * strtod(line + strlen("MemAvailable:"), NULL)
                                 : 0;
    return (available > 0 ? available : (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)) / 2;
}

typedef struct {
    dperf_runs *runs;
    dperf_value_plan *plan;
    dperf_bindings at;
    const dperf_bindings *target;
    const dperf_made_run *failed;
    double widening; /* from these ranks to the most that will be run */
    uint32_t widest;
} chooser;

/* Rounds up to two digits, since what programs do now and then mostly comes at round steps. */
static double tidy(const chooser *self, size_t which, double value)
{
    const double scale = pow(10, 1 - floor(log10(value)));
    value = scale >= 1 ? ceil(value * scale - 1e-6) / scale : ceil(value * scale - 1e-6) * rint(1 / scale);
    return fmin(self->at.is_real[which] ? value : ceil(value - 1e-6), self->target->values[which]);
}

static const dperf_made_run *run_with(chooser *self, size_t which, double value)
{
    self->at.values[which] = value;
    const dperf_made_run *const run = dperf_short_run(self->runs, &self->at);
    self->failed = run->failure ? run : NULL;
    return run->failure ? NULL : run;
}

static const dperf_made_run *last_of(const dperf_run_list *list)
{
    return list->items[list->count - 1];
}

static double last_value(const dperf_run_list *list, size_t which)
{
    return last_of(list)->bindings.values[which];
}

static bool add_run(chooser *self, dperf_run_list *list, size_t which, double value)
{
    const dperf_made_run *const run = run_with(self, which, value);
    if (run) {
        DPERF_PUSH(*list, run);
    }
    return run;
}

/* Programs refuse a problem that is too small for their ranks, so a failure is tried again with larger values. */
static const dperf_made_run *run_first(chooser *self)
{
    const dperf_values *const given = self->runs->goal->given;
    const dperf_made_run *run = NULL;
    bool may_grow = true;
    for (int attempt = 0; !run && may_grow && attempt < FIRST_ATTEMPTS && !self->runs->fatal_status; attempt++) {
        may_grow = false;
        for (size_t which = 1; which < self->at.count; which++) {
            const double target = self->target->values[which];
            const double least = self->at.is_real[which] ? 0 : fmin(2, ceil(target / 100));
            const double value = fmax(target * FIRST_SHARE, least) * pow(PROBE_GROWTH, attempt);
            self->at.values[which] = given[which].count ? given[which].items[0] : tidy(self, which, value);
            may_grow |= !given[which].count && PROBE_GROWTH * value <= target / 4;
        }
        run = run_with(self, 0, self->at.values[0]);
    }
    return run;
}

static dperf_ladder_verdict judge(const chooser *self, const dperf_run_list *list, size_t which, double most_typical)
{
    dperf_strings traces = {0};
    DPERF_EACH (run, *list) {
        dperf_strings_add(&traces, (*run)->trace);
    }
    char *const target = dperf_format("%s=%.15g", self->at.names[which], self->target->values[which]);
    dperf_ladder_verdict verdict = {0};
    dperf_judge_ladder(&traces, target, most_typical, &verdict,
                       &(dperf_error){{0}}); /* the extrapolation will say it */
    free(target);
    dperf_strings_free(&traces);
    return verdict;
}

static bool is_near_target(const chooser *self, size_t which, double value)
{
    return value > WHOLE_SHARE * self->target->values[which];
}

/* An end time such as 10 looks like a count. It is none if a part of 1 makes a shorter run that still has steps. */
static void try_fractions(chooser *self, size_t which, dperf_run_list *list)
{
    const dperf_made_run *const first = list->items[0];
    const double ranks = self->at.values[0];
    if (self->at.is_real[which] || first->bindings.values[which] != 1 ||
        self->target->values[which] * SEEN_SHARE >= 2 || first->run_seconds < 0.1 ||
        first->calls < LEAST_STEPS * ranks) {
        return;
    }
    self->at.is_real[which] = true;
    dperf_run_list parts = {0};
    if (add_run(self, &parts, which, 1 / (PROBE_GROWTH * PROBE_GROWTH)) &&
        add_run(self, &parts, which, 1 / PROBE_GROWTH) && parts.items[0]->calls < parts.items[1]->calls &&
        parts.items[1]->calls < first->calls) {
        DPERF_PUSH(parts, first);
        free(list->items);
        *list = parts;
        return;
    }
    self->at.is_real[which] = false;
    self->failed = NULL;
    free(parts.items);
}

/* Runs larger values until two runs differ, and says whether they differ in their length. */
static bool probe(chooser *self, size_t which, dperf_run_list *list)
{
    const dperf_values *const given = &self->runs->goal->given[which];
    if (given->count) {
        return add_run(self, list, which, given->items[1]) && judge(self, list, which, 0).is_length;
    }
    try_fractions(self, which, list);
    for (bool differs = list->count > 1; !differs;) {
        const dperf_made_run *const before = last_of(list);
        const double value = tidy(self, which, PROBE_GROWTH * last_value(list, which));
        if (is_near_target(self, which, value) || !add_run(self, list, which, value)) {
            return false;
        }
        differs = last_of(list)->calls != before->calls ||
                  last_of(list)->compute_seconds > 2 * before->compute_seconds + 0.01;
    }
    return judge(self, list, which, 0).is_length;
}

/* From the last two runs, for a value that adds to a run in proportion. */
static double seconds_with(const dperf_run_list *list, size_t which, double value)
{
    const dperf_made_run *const last = last_of(list);
    const dperf_made_run *const before = list->items[list->count > 1 ? list->count - 2 : 0];
    const double added = last->bindings.values[which] - before->bindings.values[which];
    const double pace = added > 0 && last->run_seconds > before->run_seconds
                            ? (last->run_seconds - before->run_seconds) / added
                            : last->run_seconds / last->bindings.values[which];
    return last->run_seconds + pace * (value - last->bindings.values[which]);
}

/* A problem that few ranks were busy with leaves many with little but their overheads, from which its growth cannot be
 * told. So it grows until each will have enough, and the smaller sizes stay near it. */
static void size_for_many_ranks(chooser *self, size_t which, dperf_run_list *list)
{
    const dperf_made_run *const before = list->items[list->count - 2];
    const double power = log(last_of(list)->compute_seconds / before->compute_seconds) /
                         log(last_value(list, which) / before->bindings.values[which]);
    const double step = pow(WORK_STEP, 1 / fmin(3, fmax(1, power)));
    const double target = self->target->values[which];
    for (int i = 0; i < MOST_WORK_STEPS && last_of(list)->compute_seconds < TELLING_RANK * self->widest &&
                    last_value(list, which) < target && WORK_STEP * last_of(list)->memory_bytes < dperf_usable_memory();
         i++) {
        const double value = fmin(target, step * last_value(list, which));
        if (!add_run(self, list, which, self->at.is_real[which] ? value : rint(value))) {
            self->failed = self->runs->fatal_status ? self->failed : NULL;
            break;
        }
    }
    dperf_values *const sizes = &self->plan->sizes[which];
    for (int below = LEAST_RUNS - 1; below >= 0 && last_value(list, which) < target; below--) {
        const double exact = last_value(list, which) / pow(step, below);
        const double value = self->at.is_real[which] ? exact : fmax(1, rint(exact));
        if (sizes->count == 0 || value > sizes->items[sizes->count - 1]) {
            DPERF_PUSH(*sizes, value);
        }
    }
}

/* Halves of the target suit programs that want their size divisible. */
static void grow_size(chooser *self, size_t which, dperf_run_list *list)
{
    const dperf_values *const given = &self->runs->goal->given[which];
    dperf_values *const sizes = &self->plan->sizes[which];
    for (size_t i = 0; i < given->count && !self->failed; i++) {
        add_run(self, list, which, given->items[i]);
        DPERF_PUSH(*sizes, given->items[i]);
    }
    const double target = self->target->values[which];
    double value = target;
    while (value / 2 > 1.3 * last_value(list, which)) {
        value /= 2;
    }
    for (; !given->count && !self->failed; value *= 2) {
        const dperf_made_run *const last = last_of(list);
        const bool is_enough = last->run_seconds * self->widening > TELLING_RUN ||
                               8 * last->memory_bytes > dperf_usable_memory() || 8 * last->calls > MOST_CALLS;
        if ((is_enough && list->count >= KEPT_SIZES) ||
            (is_enough && list->count >= LEAST_RUNS && last->run_seconds > TELLING_RUN) ||
            last_value(list, which) == target) {
            break;
        }
        add_run(self, list, which, self->at.is_real[which] ? value : rint(value));
    }
    const bool is_shared_out = !given->count && !self->failed && list->count > 1 &&
                               !self->runs->goal->has_rank_formula && self->widest >= MANY_MORE * self->at.values[0];
    if (is_shared_out) {
        size_for_many_ranks(self, which, list);
    }
    for (size_t i = list->count > KEPT_SIZES ? list->count - KEPT_SIZES : 0;
         !given->count && !is_shared_out && i < list->count && last_value(list, which) < target; i++) {
        DPERF_PUSH(*sizes, list->items[i]->bindings.values[which]);
    }
    self->at.values[which] = last_value(list, which);
    self->plan->sample = last_of(list);
}

/* 0 when the runs so far are enough. */
static double next_length(const chooser *self, const dperf_run_list *list, size_t which,
                          const dperf_ladder_verdict *verdict)
{
    const double last = last_value(list, which);
    const double target = self->target->values[which];
    const double affordable = last * MOST_CALLS / last_of(list)->calls;
    /* Short runs tell their share only roughly, and a run that just misses it would have to be made again. */
    const double to_see =
        verdict->share < SEEN_SHARE ? fmax(last * SEEN_SHARE / verdict->share, SEEN_SHARE * target) : 0;
    double needed = verdict->steps > 0
                        ? fmax(last * LEAST_STEPS / verdict->steps, fmin(to_see, 2 * SEEN_SHARE * target))
                        : fmax(PROBE_GROWTH * last, SEEN_SHARE * target);
    needed = list->count < LEAST_RUNS ? fmax(needed, 2 * last) : needed;
    /* A run that is nearly long enough is not made again for the rest. */
    if (needed > 1.02 * last && affordable > 2 * last) {
        return fmin(fmax(needed, 1.5 * last), affordable);
    }
    if (verdict->drift <= SETTLED_DRIFT || affordable < 2 * last) {
        return 0;
    }
    return seconds_with(list, which, target) * self->widening < CHEAP_RUN ? target
           : 2 * last <= MOST_SETTLING_SHARE * target                     ? 2 * last
                                                                          : 0;
}

static void climb_ladder(chooser *self, size_t which, const dperf_run_list *probes)
{
    dperf_run_list *const ladder = &self->plan->ladder;
    const dperf_values *const given = &self->runs->goal->given[which];
    const size_t known = given->count ? given->count : probes->count;
    for (size_t i = 0; i < known && !self->failed; i++) {
        add_run(self, ladder, which, given->count ? given->items[i] : probes->items[i]->bindings.values[which]);
    }
    while (!self->failed) {
        const double most_typical =
            last_value(ladder, which) * WIDE_RUN / (self->widening * last_of(ladder)->run_seconds);
        const dperf_ladder_verdict verdict = judge(self, ladder, which, most_typical);
        const double next = given->count ? 0 : next_length(self, ladder, which, &verdict);
        if (next == 0) {
            self->plan->length = which;
            self->at.values[which] = verdict.typical > 0
                                         ? fmin(tidy(self, which, verdict.typical), last_value(ladder, which))
                                         : last_value(ladder, which);
            return;
        }
        if (is_near_target(self, which, next)) {
            self->at.values[which] = self->target->values[which];
            ladder->count = 0;
            return;
        }
        add_run(self, ladder, which, tidy(self, which, next));
    }
}

/* The steps are studied at the largest sizes at which that is quick. */
static void study_length(chooser *self, size_t which, const dperf_run_list *probes, const dperf_run_list *lists)
{
    const dperf_bindings largest = self->at;
    const double longer = SEEN_SHARE * self->target->values[which] / self->at.values[which];
    for (size_t size = 1; size < self->at.count; size++) {
        for (size_t i = 0; size != which && self->plan->sizes[size].count > 0 && i < lists[size].count; i++) {
            const dperf_made_run *const run = lists[size].items[i];
            self->at.values[size] =
                i == 0 || run->run_seconds * longer < BRIEF_LADDER ? run->bindings.values[size] : self->at.values[size];
        }
    }
    climb_ladder(self, which, probes);
    const double length = self->at.values[which];
    self->at = largest;
    self->at.values[which] = length;
}

const dperf_made_run *dperf_plan_values(dperf_runs *runs, uint32_t ranks, uint32_t widest, dperf_value_plan *plan)
{
    chooser self = {runs,
                    plan,
                    runs->goal->target,
                    &runs->goal->target,
                    .widening = runs->goal->has_rank_formula ? fmax(1, (double)widest / ranks) : 1,
                    .widest = widest};
    self.at.values[0] = ranks;
    plan->sample = run_first(&self);
    dperf_run_list lists[DPERF_MOST_NAMES] = {0};
    size_t length = 0;
    for (size_t which = 1; which < self.at.count && !self.failed; which++) {
        DPERF_PUSH(lists[which], plan->sample);
        length = probe(&self, which, &lists[which]) && !length ? which : length;
        self.at.values[which] = plan->sample->bindings.values[which];
    }
    /* Sizes are tried with enough steps to show their cost. */
    self.at.values[length] = length ? last_value(&lists[length], length) : ranks;
    for (size_t which = 1; which < self.at.count && !self.failed; which++) {
        if (which != length) {
            const size_t probed = self.at.count > 2 ? lists[which].count : 0;
            lists[which].count -= probed;
            for (size_t i = 0; i < probed && !self.failed; i++) {
                add_run(&self, &lists[which], which, lists[which].items[i]->bindings.values[which]);
            }
            if (!self.failed) {
                grow_size(&self, which, &lists[which]);
            }
        }
    }
    if (length && !self.failed) {
        study_length(&self, length, &lists[length], lists);
    }
    plan->base = self.at;
    for (size_t which = 0; which < DPERF_MOST_NAMES; which++) {
        free(lists[which].items);
    }
    return self.failed;
}

void dperf_value_plan_free(dperf_value_plan *plan)
{
    free(plan->ladder.items);
    for (size_t which = 0; which < DPERF_MOST_NAMES; which++) {
        free(plan->sizes[which].items);
    }
    *plan = (dperf_value_plan){0};
}

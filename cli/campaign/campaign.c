#include "cli/campaign/campaign.h"

#include "common/base/files.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/setting.h"
#include "runtime/session/launch.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Numbers of ranks. */
enum {
    FEW_RANKS = 16,    /* that start so quickly that the steps are studied on them */
    NARROW_RANKS = 8,  /* on which they are studied otherwise */
    SOURCE_RANKS = 64, /* that any machine can start, and that have an inside in three dimensions */
    SIMULATED_SOURCE_RANKS = 256,
    UNQUESTIONED_RANKS = 256, /* that are run without --to, whatever it takes */
    MOST_PROCESSES = 1024,
    MOST_SIMULATED = 16384
};

/* Seconds for recording the real count: in preference to extrapolating, and where that fails. */
static const double AFFORDABLE_RUN = 90;
static const double BEARABLE_RUN = 1800;

char *dperf_nodes_of_scenario(const void *scenario, uint32_t ranks)
{
    return dperf_scenario_nodes(scenario, ranks);
}

void dperf_campaign_free(dperf_campaign *campaign)
{
    dperf_runs_free(&campaign->runs);
    dperf_value_plan_free(&campaign->plan);
    free(campaign->sources.items);
}

/* The way to one count. */
typedef struct {
    dperf_campaign *campaign;
    const dperf_goal *goal;
    dperf_bindings target;
    bool is_simulated;
    bool has_cluster;
    uint32_t most_sources;
    dperf_run_list sources; /* with the base values, by rising ranks */
    const char *output;
    dperf_error *error;
} route;

static uint32_t ranks_of(const dperf_bindings *bindings)
{
    return (uint32_t)bindings->values[0];
}

static int fail_with(const route *self, const dperf_made_run *run)
{
    dperf_fail(self->error, "%s", run->failure);
    return run->status;
}

static const dperf_made_run *base_run(const route *self, uint32_t ranks)
{
    dperf_bindings bindings = self->campaign->plan.base;
    bindings.values[0] = ranks;
    return dperf_short_run(&self->campaign->runs, &bindings);
}

static dperf_rank_counts counts_up_to(const route *self, uint32_t most)
{
    uint32_t ranks = ranks_of(&self->target);
    const dperf_rank_counts *const listed = &self->campaign->counts;
    return dperf_source_counts(listed->count ? listed : &(dperf_rank_counts){&ranks, 1, 1},
                               most < ranks ? most : ranks - 1);
}

static uint32_t most_recorded(const route *self)
{
    const dperf_values *const given = &self->goal->given[0];
    return given->count ? (uint32_t)given->items[given->count - 1] : self->goal->most_recorded;
}

/* A program may refuse a count, so the next is tried. */
static int plan_values(route *self)
{
    dperf_campaign *const campaign = self->campaign;
    const uint32_t ranks = ranks_of(&self->target);
    const uint32_t limit = most_recorded(self) ? most_recorded(self) : ranks;
    dperf_rank_counts counts = {0};
    if (self->goal->given[0].count && ranks > limit) {
        DPERF_PUSH(counts, (uint32_t)self->goal->given[0].items[0]);
    } else if (ranks > limit || (ranks > FEW_RANKS && !self->has_cluster)) {
        counts = counts_up_to(self, limit < NARROW_RANKS ? limit : NARROW_RANKS);
        counts.count = counts.count < 2 ? counts.count : 2;
    }
    if (ranks <= limit && (counts.count == 0 || ranks <= SOURCE_RANKS)) {
        DPERF_PUSH(counts, ranks);
    }
    const uint32_t largest = campaign->counts.count ? campaign->counts.items[campaign->counts.count - 1] : ranks;
    const dperf_made_run *first_failure = NULL;
    for (size_t i = 0; i < counts.count && !campaign->has_plan && !campaign->runs.fatal_status; i++) {
        dperf_value_plan_free(&campaign->plan);
        const dperf_made_run *const failed =
            dperf_plan_values(&campaign->runs, counts.items[i],
                              largest < self->most_sources ? largest : self->most_sources, &campaign->plan);
        first_failure = first_failure && !campaign->runs.fatal_status ? first_failure : failed;
        campaign->has_plan = !failed;
    }
    free(counts.items);
    return campaign->has_plan ? DPERF_EXIT_OK
           : first_failure    ? fail_with(self, first_failure)
                              : (dperf_fail(self->error, "no smaller run can be made"), DPERF_EXIT_FAILURE);
}

static void add_trace(dperf_strings *traces, const dperf_made_run *run)
{
    DPERF_EACH (known, *traces) {
        if (strcmp(*known, run->trace) == 0) {
            return;
        }
    }
    dperf_strings_add(traces, run->trace);
}

/* Smaller sizes, on the ranks of `top`. Those that are too small for so many ranks fail, and are left out. */
static void add_sizes(const route *self, const dperf_made_run *top, dperf_strings *traces)
{
    for (size_t which = 1; which < top->bindings.count; which++) {
        const dperf_values *const sizes = &self->campaign->plan.sizes[which];
        dperf_bindings bindings = top->bindings;
        size_t made = 1;
        for (size_t i = 0;
             sizes->count > 0 && (i + 1 < sizes->count || (made < DPERF_LEAST_RECORDINGS && i <= sizes->count)); i++) {
            const double largest = top->bindings.values[which];
            const double between = largest * (i + 1 == sizes->count ? 0.75 : 0.875);
            bindings.values[which] = i + 1 < sizes->count      ? sizes->items[i]
                                     : bindings.is_real[which] ? between
                                                               : rint(between);
            const dperf_made_run *const run = dperf_short_run(&self->campaign->runs, &bindings);
            if (!run->failure) {
                add_trace(traces, run);
                made++;
            }
        }
    }
}

/* On few ranks each has the largest part of the problem, which shows what a part costs once overheads have faded. */
static void add_largest_parts(const route *self, const dperf_made_run *fewest, dperf_strings *traces)
{
    const dperf_value_plan *const plan = &self->campaign->plan;
    bool has_sizes = false;
    for (size_t which = 1; which < plan->base.count; which++) {
        has_sizes |= plan->sizes[which].count > 0;
    }
    if (has_sizes && !self->goal->given[0].count && ranks_of(&plan->base) < ranks_of(&fewest->bindings)) {
        const dperf_made_run *const run = base_run(self, ranks_of(&plan->base));
        if (!run->failure) {
            add_trace(traces, run);
        }
    }
}

static bool extrapolate(const route *self, const dperf_run_list *sources)
{
    const dperf_value_plan *const plan = &self->campaign->plan;
    dperf_extrapolation_request request = {.output = self->output, .replace = self->goal->request.replace};
    DPERF_EACH (run, plan->ladder) {
        add_trace(&request.traces, *run);
    }
    DPERF_EACH (run, *sources) {
        add_trace(&request.traces, *run);
    }
    if (sources->count > 0) {
        add_sizes(self, sources->items[sources->count - 1], &request.traces);
    }
    if (sources->count > 1) {
        add_largest_parts(self, sources->items[0], &request.traces);
    }
    dperf_filled_request filled;
    dperf_extrapolation result = {0};
    bool done =
        dperf_fill_request(self->goal, &self->target, &filled, self->error) && !self->campaign->runs.fatal_status;
    dperf_strings_addf(&request.targets, "ranks=%u", ranks_of(&self->target));
    for (size_t i = self->goal->request.parameters.count; i < filled.request.parameters.count; i++) {
        dperf_strings_add(&request.targets, filled.request.parameters.items[i]);
    }
    request.command = filled.words;
    done = done && dperf_extrapolate(&request, &result, self->error);
    dperf_extrapolation_free(&result);
    dperf_filled_request_free(&filled);
    dperf_strings_free(&request.traces);
    dperf_strings_free(&request.targets);
    return done;
}

static int status_of(const route *self, bool done)
{
    const dperf_runs *const runs = &self->campaign->runs;
    *self->error = !done && runs->fatal_status ? runs->fatal_error : *self->error;
    return done ? DPERF_EXIT_OK : runs->fatal_status ? runs->fatal_status : DPERF_EXIT_FAILURE;
}

static int on_its_ranks(const route *self, dperf_reach *how)
{
    const dperf_value_plan *const plan = &self->campaign->plan;
    bool is_whole = true;
    bool is_in_ladder = plan->length > 0 && ranks_of(&plan->base) == ranks_of(&self->target);
    for (size_t which = 1; which < self->target.count; which++) {
        is_whole &= plan->base.values[which] == self->target.values[which];
        is_in_ladder &= which == plan->length || plan->sizes[which].count == 0;
    }
    *how = is_whole ? DPERF_REACHED_BY_RUNNING : DPERF_REACHED_ON_ITS_RANKS;
    if (is_in_ladder) {
        return status_of(self, extrapolate(self, &(dperf_run_list){0}));
    }
    if (is_whole && self->campaign->runs.made.count + self->campaign->counts.count > 0) {
        char *const text = dperf_bindings_text(&self->target);
        dperf_note("running %s", text);
        free(text);
    }
    const dperf_made_run *run = is_whole ? dperf_whole_run(&self->campaign->runs, &self->target, self->output)
                                         : base_run(self, ranks_of(&self->target));
    return run->failure ? fail_with(self, run)
                        : status_of(self, is_whole || extrapolate(self, &(dperf_run_list){&run, 1, 1}));
}

/* By a power of the ranks, from the two largest runs. Starting many processes on few cores takes more than in
 * proportion. */
static bool fits(const route *self, double seconds)
{
    const double ranks = self->target.values[0];
    if (self->sources.count < 2 || most_recorded(self) ||
        ranks > (self->is_simulated ? MOST_SIMULATED : MOST_PROCESSES)) {
        return false;
    }
    const dperf_made_run *const small = self->sources.items[self->sources.count - 2];
    const dperf_made_run *const large = self->sources.items[self->sources.count - 1];
    const double step = log(large->bindings.values[0] / small->bindings.values[0]);
    const double further = ranks / large->bindings.values[0];
    const double time_power = fmin(2, fmax(1, log(large->seconds / small->seconds) / step));
    const double memory_power = fmin(1, fmax(0.5, log(large->memory_bytes / small->memory_bytes) / step));
    return large->seconds * pow(further, time_power) <= seconds &&
           !(large->memory_bytes * pow(further, memory_power) > dperf_usable_memory());
}

static bool is_affordable(const route *self)
{
    return !self->campaign->shares_sources && fits(self, AFFORDABLE_RUN);
}

static void add_source(route *self, const dperf_made_run *run)
{
    size_t place = self->sources.count;
    DPERF_PUSH(self->sources, run);
    for (; place > 0 && ranks_of(&self->sources.items[place - 1]->bindings) > ranks_of(&run->bindings); place--) {
        self->sources.items[place] = self->sources.items[place - 1];
    }
    self->sources.items[place] = run;
}

static int fewest_first(const void *one, const void *other)
{
    return (int)*(const uint32_t *)one - (int)*(const uint32_t *)other;
}

static dperf_rank_counts source_counts(const route *self)
{
    const dperf_values *const given = &self->goal->given[0];
    dperf_rank_counts counts = given->count ? (dperf_rank_counts){0} : counts_up_to(self, self->most_sources);
    DPERF_EACH (ranks, *given) {
        DPERF_PUSH(counts, (uint32_t)*ranks);
    }
    /* The smaller ones go first, since they may show that the real count fits. */
    if (counts.count > 0 && !given->count) {
        qsort(counts.items, counts.count < DPERF_LEAST_RECORDINGS ? counts.count : DPERF_LEAST_RECORDINGS,
              sizeof *counts.items, fewest_first);
    }
    return counts;
}

static void note_sources(const route *self)
{
    self->campaign->sources.count = 0;
    DPERF_EACH (run, self->sources) {
        DPERF_PUSH(self->campaign->sources, ranks_of(&(*run)->bindings));
    }
}

static int from_fewer_ranks(route *self, dperf_reach *how)
{
    const dperf_rank_counts counts = source_counts(self);
    const dperf_made_run *failed = NULL;
    const bool is_brief = self->target.count > 1;
    size_t wanted = self->goal->given[0].count ? counts.count
                    : is_brief                 ? DPERF_LEAST_RECORDINGS
                                               : DPERF_LEAST_RECORDINGS + 1;
    size_t next = 0;
    bool done = false;
    /* A count that the program lays out otherwise can spoil a set, and one more may mend it. */
    for (int attempt = 0; attempt < 2 && !done && next < counts.count; attempt++, wanted++) {
        for (; next < counts.count && self->sources.count < wanted && !is_affordable(self) &&
               !self->campaign->runs.fatal_status;
             next++) {
            const dperf_made_run *const run = base_run(self, counts.items[next]);
            failed = run->failure ? run : failed;
            if (!run->failure) {
                add_source(self, run);
            }
        }
        if (is_affordable(self)) {
            break;
        }
        if (self->sources.count < DPERF_LEAST_RECORDINGS) {
            dperf_fail(self->error,
                       "it takes %d smaller runs to extrapolate from, and %zu could be made on up to %u ranks%s%s",
                       DPERF_LEAST_RECORDINGS, self->sources.count, self->most_sources, failed ? "; " : "",
                       failed ? failed->failure : "");
            break;
        }
        dperf_note("extrapolating to %u ranks", ranks_of(&self->target));
        done = extrapolate(self, &self->sources);
        attempt += !done && fits(self, BEARABLE_RUN);
    }
    free(counts.items);
    if (!done && fits(self, BEARABLE_RUN)) {
        return on_its_ranks(self, how);
    }
    *how = DPERF_REACHED_FROM_FEWER_RANKS;
    if (done) {
        note_sources(self);
    } else {
        dperf_fail(
            self->error,
            "%s. --record-up-to %u records it instead, where this machine or a --launcher can hold so many ranks",
            self->error->message, ranks_of(&self->target));
    }
    return status_of(self, done);
}

static bool is_simulated(const dperf_goal *goal)
{
    dperf_target target = {0};
    const bool is_smpi =
        dperf_target_inspect((char *const[]){goal->request.program[0], NULL}, &target, &(dperf_error){{0}}) &&
        target.mpi == &dperf_smpi;
    dperf_target_free(&target);
    return is_smpi;
}

int dperf_campaign_reach(dperf_campaign *campaign, uint32_t ranks, const char *output, dperf_reach *how,
                         dperf_error *error)
{
    const dperf_goal *const goal = campaign->runs.goal;
    route self = {campaign,
                  goal,
                  goal->target,
                  is_simulated(goal),
                  !campaign->shares_sources && (goal->request.launcher.count > 0 || dperf_in_batch_job()),
                  .output = output,
                  .error = error};
    const bool is_plain = goal->target.count == 1;
    if (ranks == 0 && self.has_cluster && (!is_plain || goal->has_rank_formula)) {
        dperf_fail(error, "--to and {ranks} need the number of ranks; give it with -n");
        return DPERF_EXIT_FAILURE;
    }
    self.target.values[0] = ranks == 0 && (!is_plain || goal->has_rank_formula) ? 1 : ranks;
    const uint32_t usual = (uint32_t)fmax(self.is_simulated ? SIMULATED_SOURCE_RANKS : SOURCE_RANKS,
                                          (double)sysconf(_SC_NPROCESSORS_ONLN));
    self.most_sources = most_recorded(&self) ? most_recorded(&self) : usual;
    const uint32_t unquestioned = !is_plain || campaign->counts.count > 0 ? usual
                                  : self.is_simulated                     ? MOST_SIMULATED
                                                                          : UNQUESTIONED_RANKS;
    const bool is_direct = most_recorded(&self) ? ranks <= most_recorded(&self)
                                                : self.has_cluster || ranks <= usual || ranks <= unquestioned;
    campaign->plan.base = is_plain ? self.target : campaign->plan.base;
    int status = is_plain || campaign->has_plan                          ? DPERF_EXIT_OK
                 : dperf_can_write(output, goal->request.replace, error) ? plan_values(&self)
                                                                         : DPERF_EXIT_FAILURE;
    if (status == DPERF_EXIT_OK) {
        status = is_direct                                               ? on_its_ranks(&self, how)
                 : dperf_can_write(output, goal->request.replace, error) ? from_fewer_ranks(&self, how)
                                                                         : DPERF_EXIT_FAILURE;
    }
    free(self.sources.items);
    return status;
}

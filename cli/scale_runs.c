#include "cli/scale_runs.h"

#include "cli/scale_arguments.h"
#include "common/base/hash.h"
#include "common/trace/store/writer.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/setting.h"
#include "runtime/session/run.h"
#include "runtime/session/target.h"

#include <signal.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 64,
    MOST_UNDER_SMPI = 4096,
    SOURCES = 4,
    SIGNAL_STATUS = 128
};

typedef struct {
    const dperf_scale_plan *plan;
    dperf_scale_study *study;
    dperf_map statuses; /* of the counts that were run */
    int fatal_status;
} campaign;

uint32_t dperf_most_recorded_ranks(const dperf_arguments *arguments, const char *program)
{
    dperf_target target = {0};
    dperf_error ignored; /* the recording will say it */
    const bool is_simulated =
        dperf_target_inspect((char *const[]){(char *)program, NULL}, &target, &ignored) && target.mpi == &dperf_smpi;
    dperf_target_free(&target);
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return is_simulated                                ? MOST_UNDER_SMPI
           : dperf_option_value(arguments, "launcher") ? DPERF_MAX_RANKS
           : cores > MOST_PROCESSES                    ? (uint32_t)cores
                                                       : MOST_PROCESSES;
}

char *dperf_scale_trace_path(const char *folder, uint32_t ranks)
{
    return dperf_format("%s/ranks-%u.dperf", folder, ranks);
}

static int record_anew(campaign *self, uint32_t ranks)
{
    const dperf_scale_plan *const plan = self->plan;
    dperf_filled_command command;
    dperf_error error;
    if (!dperf_fill_command(plan->arguments->program, ranks, &command, &error)) {
        dperf_filled_command_free(&command);
        return dperf_report_failure(&error);
    }
    char *const path = dperf_scale_trace_path(plan->folder, ranks);
    dperf_record_request request = *plan->request;
    request.program = command.words.items;
    request.ranks = ranks;
    request.output = path;
    DPERF_EACH (parameter, plan->request->parameters) {
        dperf_strings_add(&command.parameters, *parameter);
    }
    request.parameters = command.parameters;
    /* A mistake in the name of the program would fail every count alike. */
    int status = self->fatal_status =
        self->statuses.count > 0 || dperf_record_check(&request, &error) ? DPERF_EXIT_OK : dperf_report_failure(&error);
    if (status == DPERF_EXIT_OK) {
        dperf_note("recording %u rank%s", ranks, ranks == 1 ? "" : "s");
        status = dperf_record_or_report(&request);
    }
    free(path);
    dperf_filled_command_free(&command);
    return status;
}

/* Runs each count once. Returns the exit status. */
static int record(campaign *self, uint32_t ranks)
{
    const uint32_t *const known = dperf_map_find(&self->statuses, ranks);
    const int status = known ? (int)*known : record_anew(self, ranks);
    dperf_map_put(&self->statuses, ranks, (uint32_t)status);
    if (status == SIGNAL_STATUS + SIGINT || status == SIGNAL_STATUS + SIGTERM || status == SIGNAL_STATUS + SIGHUP) {
        self->fatal_status = status;
    }
    return status;
}

static void predict(const campaign *self, dperf_scale_point *point)
{
    char *const path = dperf_scale_trace_path(self->plan->folder, point->ranks);
    dperf_scale_point_predict(point, path, self->plan->scenario);
    free(path);
}

static void run_directly(campaign *self, dperf_scale_point *point)
{
    const int status = record(self, point->ranks);
    if (status == DPERF_EXIT_OK) {
        predict(self, point);
    } else {
        char *const cause = dperf_format("the recording ended with status %d", status);
        dperf_scale_point_fail(point, cause);
        free(cause);
    }
}

static int fewest_first(const void *one, const void *other)
{
    return (int)*(const uint32_t *)one - (int)*(const uint32_t *)other;
}

/* A program that ran on none of the listed counts is not tried on others. */
static void record_sources(campaign *self, bool has_only_failed)
{
    dperf_rank_counts *const sources = &self->study->sources;
    const dperf_rank_counts counts = dperf_source_counts(self->study, self->plan->most_recorded);
    for (size_t i = 0; i < counts.count && sources->count < SOURCES && !self->fatal_status && !has_only_failed; i++) {
        if (record(self, counts.items[i]) == DPERF_EXIT_OK) {
            DPERF_PUSH(*sources, counts.items[i]);
        }
    }
    if (sources->count > 0) {
        qsort(sources->items, sources->count, sizeof *sources->items, fewest_first);
    }
    free(counts.items);
}

static bool extrapolate(const campaign *self, uint32_t ranks, dperf_error *error)
{
    const dperf_rank_counts *const sources = &self->study->sources;
    char *const output = dperf_scale_trace_path(self->plan->folder, ranks);
    dperf_extrapolation_request request = {.output = output, .replace = self->plan->replaces};
    for (size_t i = 0; i < sources->count; i++) {
        char *const path = dperf_scale_trace_path(self->plan->folder, sources->items[i]);
        dperf_strings_add(&request.traces, path);
        free(path);
    }
    dperf_filled_command command;
    dperf_extrapolation result = {0};
    bool done = dperf_fill_command(self->plan->arguments->program, ranks, &command, error);
    dperf_strings_addf(&request.targets, "ranks=%u", ranks);
    DPERF_EACH (parameter, command.parameters) {
        dperf_strings_add(&request.targets, *parameter);
    }
    done = done && dperf_extrapolate(&request, &result, error);
    dperf_extrapolation_free(&result);
    dperf_filled_command_free(&command);
    dperf_strings_free(&request.traces);
    dperf_strings_free(&request.targets);
    free(output);
    return done;
}

static void run_by_extrapolation(const campaign *self, dperf_scale_point *point)
{
    point->is_extrapolated = true;
    dperf_error error;
    dperf_fail(&error, "it takes %d smaller runs to extrapolate from, and %zu could be recorded on up to %u ranks",
               DPERF_LEAST_RECORDINGS, self->study->sources.count, self->plan->most_recorded);
    if (self->study->sources.count >= DPERF_LEAST_RECORDINGS) {
        dperf_note("extrapolating to %u ranks", point->ranks);
        if (extrapolate(self, point->ranks, &error)) {
            predict(self, point);
            return;
        }
    }
    dperf_fail(&error, "%s. --record-up-to %u records it instead", error.message, point->ranks);
    dperf_scale_point_fail(point, error.message);
}

int dperf_run_scale_study(const dperf_scale_plan *plan, dperf_scale_study *study)
{
    campaign self = {.plan = plan, .study = study};
    size_t failures = 0;
    size_t done = 0;
    for (; done < study->points.count && study->points.items[done].ranks <= plan->most_recorded && !self.fatal_status;
         done++) {
        run_directly(&self, &study->points.items[done]);
        failures += study->points.items[done].failure != NULL;
    }
    if (done < study->points.count) {
        record_sources(&self, done > 0 && failures == done);
    }
    for (; done < study->points.count && !self.fatal_status; done++) {
        run_by_extrapolation(&self, &study->points.items[done]);
    }
    dperf_map_free(&self.statuses);
    return self.fatal_status;
}

#include "predictor/extrapolation/study.h"

#include "common/base/paths.h"
#include "common/trace/import/import.h"
#include "common/trace/store/writer.h"
#include "predictor/extrapolation/compute/caches.h"
#include "predictor/extrapolation/steps/course.h"

#include <math.h>
#include <string.h>

#define RANKS_NAME "ranks"

enum {
    MOST_TOTALS = 4,
    LEAST_TOTAL = 8
};

static const double LARGEST_VALUE = 1e15;

static bool parse_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && !*end && fabs(*number) <= LARGEST_VALUE;
}

/* The value of the last NAME=VALUE with that name, which ends at an equals sign or with its text; or NULL. */
static const char *value_named(const dperf_strings *pairs, const char *name)
{
    const size_t length = strcspn(name, "=");
    const char *value = NULL;
    DPERF_EACH (pair, *pairs) {
        value = strncmp(*pair, name, length) == 0 && (*pair)[length] == '=' ? *pair + length + 1 : value;
    }
    return value;
}

bool dperf_check_target(const char *target, dperf_error *error)
{
    const char *const equals = strchr(target, '=');
    double value = 0;
    if (!equals || equals == target || !parse_number(equals + 1, &value)) {
        return dperf_fail(error, "a target is NAME=NUMBER, such as ranks=1024 or steps=5000, not '%s'", target);
    }
    return strncmp(target, RANKS_NAME "=", strlen(RANKS_NAME "=")) != 0 ||
           (value >= 1 && value <= DPERF_MAX_RANKS && value == rint(value)) ||
           dperf_fail(error, "ranks is a whole number from 1 to %d, not '%s'", DPERF_MAX_RANKS, equals + 1);
}

static const dperf_run_info *run_of(const dperf_recording *recording)
{
    return dperf_trace_run(recording->trace);
}

static bool open_traces(dperf_trace_study *study, const dperf_strings *paths, dperf_error *error)
{
    if (paths->count == 0 || paths->count > DPERF_MOST_RECORDINGS) {
        return dperf_fail(error, "extrapolating takes at most %d traces, and %zu were given", DPERF_MOST_RECORDINGS,
                          paths->count);
    }
    DPERF_EACH (path, *paths) {
        dperf_trace *const trace = dperf_trace_open_as(*path, &(dperf_read_options){0}, error);
        if (!trace) {
            return false;
        }
        DPERF_PUSH(study->recordings, {.path = *path, .trace = trace, .pace = 1});
        const dperf_run_info *const run = dperf_trace_run(trace);
        if (!run->complete || run->ranks == 0) {
            return dperf_fail(error, "%s is incomplete (%s); record a run that finishes", *path,
                              run->failure ? run->failure : "the run did not finish");
        }
        if (run->extrapolated) {
            return dperf_fail(
                error, "%s is itself extrapolated, and would hide its error; give the traces that it came from", *path);
        }
        for (uint32_t rank = 0; rank < run->ranks; rank++) {
            study->steps += (double)dperf_trace_step_count(trace, rank);
        }
        DPERF_EACH (warning, run->warnings) {
            if (strstr(*warning, DPERF_FAILED_AT_END)) {
                return dperf_fail(error, "%s is of a run that failed (%s); record one that succeeds", *path, *warning);
            }
        }
    }
    return study->steps <= DPERF_MOST_COURSE_STEPS ||
           dperf_fail(error,
                      "the traces hold %.3g MPI calls, and the limit is %d million. Record fewer steps, and "
                      "extrapolate those too",
                      study->steps, DPERF_MOST_COURSE_STEPS / 1000000);
}

static const char *program_of(const dperf_recording *recording)
{
    const dperf_strings *const command = &run_of(recording)->command;
    return command->count ? dperf_base_name(command->items[0]) : "an unnamed program";
}

/* Builds for other sizes tend to be called app_100 and app_200. */
static bool differ_only_in_digits(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, "0123456789");
        other += strspn(other, "0123456789");
        if (!*one || *one != *other) {
            return *one == *other;
        }
    }
}

/* The site of the first call of a recording that has calls. */
static uint32_t first_site(dperf_trace_study *study, const dperf_recording *recording)
{
    dperf_cursor *const cursor = dperf_cursor_open(recording->trace, 0);
    const uint32_t site = dperf_catalogue_site(&study->catalogue, dperf_trace_rank(recording->trace, 0),
                                               &dperf_cursor_next(cursor)->event);
    dperf_cursor_close(cursor);
    return site;
}

/* The file that calls MPI_Init, or else that of the first loop; NULL when unknown. */
static const char *source_of(dperf_trace_study *study, const dperf_recording *recording)
{
    const uint32_t first = first_site(study, recording);
    const dperf_known_site *const site = &study->catalogue.sites.items[first];
    const dperf_code_place *const place = &study->catalogue.lines.places.items[site->place];
    const dperf_block_table *const table = &dperf_trace_rank(recording->trace, 0)->block_table;
    return place->line ? place->file : table->blocks.count ? table->blocks.items[0].file : NULL;
}

static bool check_program(dperf_trace_study *study, dperf_error *error)
{
    const dperf_recording *const first = study->recordings.items;
    bool builds_differ = false;
    bool cores_differ = false;
    DPERF_EACH (other, study->recordings) {
        if (dperf_trace_step_count(other->trace, 0) == 0) {
            return dperf_fail(error, "%s holds no calls", other->path);
        }
        const char *const sources[] = {source_of(study, first), source_of(study, other)};
        const uint32_t site = first_site(study, other);
        const bool is_same_build = site == first_site(study, first) && study->catalogue.sites.items[site].frame;
        const bool is_alike = sources[0] && sources[1]
                                  ? strcmp(dperf_base_name(sources[0]), dperf_base_name(sources[1])) == 0
                                  : differ_only_in_digits(program_of(first), program_of(other));
        if (!(is_same_build || is_alike) || run_of(first)->counts_flops != run_of(other)->counts_flops) {
            return dperf_fail(error, "%s and %s are traces of different programs, %s and %s", first->path, other->path,
                              program_of(first), program_of(other));
        }
        if ((run_of(first)->mode == DPERF_MODE_MODEL) != (run_of(other)->mode == DPERF_MODE_MODEL)) {
            return dperf_fail(error,
                              "only one of %s and %s was recorded in model mode, and priced compute does not lie on "
                              "one curve with timed compute",
                              first->path, other->path);
        }
        builds_differ |= site != first_site(study, first);
        const char *const cores[] = {dperf_trace_rank(first->trace, 0)->cpu_model,
                                     dperf_trace_rank(other->trace, 0)->cpu_model};
        cores_differ |= cores[0] && cores[1] && strcmp(cores[0], cores[1]) != 0;
    }
    if (builds_differ) {
        dperf_strings_add(&study->warnings, "the traces are of different builds, which are taken to be of one program");
    }
    return !cores_differ || dperf_fail(error, "the traces were recorded on different processors, so their times do not "
                                              "lie on one curve; record them on one kind of machine");
}

static bool add_parameter(dperf_trace_study *study, const char *pair, dperf_error *error)
{
    const int length = (int)strcspn(pair, "=");
    const size_t which = study->design.names.count;
    bool is_numeric = true;
    const dperf_recording *differing = NULL;
    double values[DPERF_MOST_RECORDINGS] = {0};
    const char *const first = value_named(&run_of(study->recordings.items)->parameters, pair);
    DPERF_EACH (recording, study->recordings) {
        const char *const value = value_named(&run_of(recording)->parameters, pair);
        if (!value || !first) {
            return dperf_fail(error,
                              "%s lacks the parameter %.*s, which other traces have; record it with --param %.*s=VALUE",
                              recording->path, length, pair, length, pair);
        }
        is_numeric &= parse_number(value, &values[recording - study->recordings.items]);
        differing = strcmp(value, first) != 0 ? recording : differing;
    }
    if (!is_numeric || which == DPERF_MOST_SETTINGS) {
        return !differing ||
               dperf_fail(error, "%.*s differs between %s and %s, but only the first %d numeric parameters may vary",
                          length, pair, study->recordings.items[0].path, differing->path, DPERF_MOST_SETTINGS - 1);
    }
    dperf_strings_addf(&study->design.names, "%.*s", length, pair);
    study->target.values[which] = differing ? NAN : values[0];
    for (size_t run = 0; run < study->recordings.count; run++) {
        study->recordings.items[run].setting.values[which] = values[run];
    }
    return true;
}

static size_t setting_named(const dperf_design *design, const char *pair)
{
    const size_t length = strcspn(pair, "=");
    size_t which = 0;
    while (which < design->names.count &&
           !(strncmp(design->names.items[which], pair, length) == 0 && !design->names.items[which][length])) {
        which++;
    }
    return which;
}

/* A value of the target that the recordings do not settle is NAN. */
static bool read_settings(dperf_trace_study *study, dperf_error *error)
{
    dperf_strings_add(&study->design.names, RANKS_NAME);
    study->target.values[0] = run_of(study->recordings.items)->ranks;
    DPERF_EACH (recording, study->recordings) {
        study->target.values[0] =
            recording->setting.values[0] == study->target.values[0] ? study->target.values[0] : NAN;
        DPERF_EACH (pair, run_of(recording)->parameters) {
            if (setting_named(&study->design, *pair) == study->design.names.count &&
                !add_parameter(study, *pair, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool refuse_name(const dperf_design *design, const char *target, dperf_error *error)
{
    dperf_bytes names = {0};
    DPERF_EACH (name, design->names) {
        dperf_bytes_printf(&names, "%s%s", names.count ? ", " : "", *name);
    }
    const int length = (int)strcspn(target, "=");
    dperf_fail(error, "the traces have no numeric parameter %.*s, only %s; `dperf record --param %.*s=VALUE` notes one",
               length, target, names.items, length, target);
    free(names.items);
    return false;
}

static bool read_targets(dperf_trace_study *study, const dperf_strings *targets, dperf_error *error)
{
    dperf_design *const design = &study->design;
    DPERF_EACH (target, *targets) {
        if (!dperf_check_target(*target, error)) {
            return false;
        }
        const size_t which = setting_named(design, *target);
        if (which == design->names.count) {
            return refuse_name(design, *target, error);
        }
        parse_number(strchr(*target, '=') + 1, &study->target.values[which]);
    }
    for (size_t which = 0; which < design->names.count; which++) {
        const char *const name = design->names.items[which];
        if (isnan(study->target.values[which])) {
            return dperf_fail(error,
                              "%s varies between the traces too, so the target needs its value: add --to %s=VALUE",
                              name, name);
        }
        design->is_whole[which] = true;
        DPERF_EACH (recording, study->recordings) {
            design->is_whole[which] &= recording->setting.values[which] == rint(recording->setting.values[which]);
            design->varies[which] |=
                recording->setting.values[which] != study->recordings.items[0].setting.values[which];
        }
        design->is_whole[which] &= study->target.values[which] == rint(study->target.values[which]);
    }
    return true;
}

/* The number that a word ends in, as in 2000, -n2000 or --size=2000; or NAN. */
static double number_in(const char *word)
{
    double number = 0;
    return parse_number(word + strcspn(word, "0123456789"), &number) ? number : NAN;
}

static const char *argument_of(const dperf_recording *recording, size_t position)
{
    return position < run_of(recording)->command.count ? run_of(recording)->command.items[position] : "";
}

static bool is_declared(const dperf_trace_study *study, size_t position)
{
    for (size_t which = 0; which < study->design.names.count; which++) {
        bool is_same = true;
        DPERF_EACH (recording, study->recordings) {
            is_same &= number_in(argument_of(recording, position)) == recording->setting.values[which];
        }
        if (is_same) {
            return true;
        }
    }
    return false;
}

static void read_arguments(dperf_trace_study *study)
{
    const dperf_recording *const first = study->recordings.items;
    for (size_t position = 1; position < run_of(first)->command.count; position++) {
        const char *const word = argument_of(first, position);
        const char *other = NULL;
        DPERF_EACH (recording, study->recordings) {
            other = strcmp(argument_of(recording, position), word) != 0 ? argument_of(recording, position) : other;
        }
        const double number = number_in(word);
        if (is_declared(study, position)) {
            continue;
        }
        if (other) {
            dperf_strings_addf(&study->undeclared,
                               "argument %zu differs between the runs (%s, %s) and is not the value of a --param, so "
                               "it is taken to go on changing as it did",
                               position, word, other);
        } else if (number >= LEAST_TOTAL && number == rint(number) && study->totals.count < MOST_TOTALS) {
            DPERF_PUSH(study->totals, (int64_t)number);
        }
    }
}

static void read_contention(dperf_trace_study *study)
{
    for (int pass = 0; pass < 2; pass++) {
        DPERF_EACH (recording, study->recordings) {
            double sum = 0;
            double count = 0;
            for (uint32_t rank = 0; rank < run_of(recording)->ranks; rank++) {
                const dperf_rank_info *const info = dperf_trace_rank(recording->trace, rank);
                if (info->probe_alone > 0) {
                    const bool is_quickest = !study->quickest_probe || info->probe_alone < study->quickest_probe;
                    study->quickest_probe = is_quickest ? info->probe_alone : study->quickest_probe;
                    sum += (double)info->probe_mean / study->quickest_probe - 1;
                    count++;
                }
            }
            recording->contention = fmax(0, sum / fmax(1, count));
        }
    }
}

bool dperf_trace_study_open(dperf_trace_study *study, const dperf_strings *paths, const dperf_strings *targets,
                            dperf_error *error)
{
    *study = (dperf_trace_study){.catalogue = dperf_catalogue_new()};
    if (!open_traces(study, paths, error)) {
        return false;
    }
    DPERF_EACH (recording, study->recordings) {
        recording->setting.values[0] = run_of(recording)->ranks;
    }
    if (!check_program(study, error) || !read_settings(study, error) || !read_targets(study, targets, error)) {
        return false;
    }
    read_arguments(study);
    read_contention(study);
    return true;
}

bool dperf_trace_study_design(dperf_trace_study *study, dperf_error *error)
{
    dperf_setting recorded[DPERF_MOST_RECORDINGS];
    for (size_t run = 0; run < study->recordings.count; run++) {
        recorded[run] = study->recordings.items[run].setting;
    }
    if (!dperf_design_check(&study->design, recorded, study->recordings.count, &study->target, error)) {
        return false;
    }
    dperf_level_memory(study);
    return true;
}

bool dperf_trace_study_load(dperf_trace_study *study, dperf_error *error)
{
    DPERF_EACH (recording, study->recordings) {
        if (!recording->is_loaded && !dperf_recording_load(recording, &study->catalogue, error)) {
            return false;
        }
    }
    return true;
}

void dperf_trace_study_free(dperf_trace_study *study)
{
    DPERF_EACH (recording, study->recordings) {
        dperf_recording_free(recording);
    }
    free(study->recordings.items);
    dperf_catalogue_free(&study->catalogue);
    dperf_strings_free(&study->design.names);
    free(study->totals.items);
    dperf_strings_free(&study->warnings);
    dperf_strings_free(&study->undeclared);
}

uint32_t dperf_nearest_run(const dperf_trace_study *study, dperf_run_set runs, const dperf_setting *setting)
{
    uint32_t nearest = 0;
    double least = INFINITY;
    for (uint32_t run = 0; run < study->recordings.count; run++) {
        const double distance = dperf_setting_distance(&study->design, &study->recordings.items[run].setting, setting);
        if (dperf_has_run(runs, run) && distance < least) {
            least = distance;
            nearest = run;
        }
    }
    return nearest;
}

#include "predictor/studies/sweep.h"

#include "common/base/files.h"
#include "common/base/hash.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_HOSTFILE = 1 << 28
};

static bool apply(dperf_scenario *scenario, const char *key, const char *value, dperf_error *error)
{
    if (strcmp(key, DPERF_PLATFORM_AXIS) == 0) {
        scenario->platform = value;
        return true;
    }
    char *const setting = dperf_format("%s=%s", key, value);
    const bool valid = dperf_scenario_set(scenario, setting, error);
    free(setting);
    return valid;
}

static dperf_axis *find_axis(const dperf_sweep *sweep, const char *key)
{
    DPERF_EACH (axis, sweep->axes) {
        if (strcmp(axis->key, key) == 0) {
            return axis;
        }
    }
    return NULL;
}

bool dperf_sweep_add_value(dperf_sweep *sweep, const char *key, const char *value, dperf_error *error)
{
    dperf_scenario trial = dperf_scenario_new();
    const bool valid = apply(&trial, key, value, error);
    dperf_scenario_free(&trial);
    if (!valid) {
        return false;
    }
    if (!find_axis(sweep, key)) {
        DPERF_PUSH(sweep->axes, (dperf_axis){.key = dperf_copy_string(key)});
    }
    dperf_strings_add(&find_axis(sweep, key)->values, value);
    return dperf_sweep_size(sweep) <= DPERF_MAX_SWEEP_POINTS ||
           dperf_fail(error, "a sweep has at most %d points; split it", DPERF_MAX_SWEEP_POINTS);
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';) {
        text[--length] = '\0';
    }
    return text;
}

bool dperf_sweep_add_list(dperf_sweep *sweep, const char *list, dperf_error *error)
{
    char *const copy = dperf_copy_string(list);
    char *rest = copy;
    const char *const key = trim(strsep(&rest, "="));
    bool valid = rest || dperf_fail(error, "a list is KEY=V1,V2,..., such as bandwidth=1Gbps,10Gbps, not '%s'", list);
    while (valid && rest) {
        valid = dperf_sweep_add_value(sweep, key, trim(strsep(&rest, ",")), error);
    }
    free(copy);
    return valid;
}

void dperf_sweep_free(dperf_sweep *sweep)
{
    DPERF_EACH (axis, sweep->axes) {
        free(axis->key);
        dperf_strings_free(&axis->values);
    }
    free(sweep->axes.items);
}

size_t dperf_sweep_size(const dperf_sweep *sweep)
{
    size_t size = 1;
    DPERF_EACH (axis, sweep->axes) {
        size *= axis->values.count;
    }
    return size;
}

size_t dperf_sweep_place(const dperf_sweep *sweep, size_t point, const dperf_axis *axis)
{
    for (const dperf_axis *faster = axis + 1; faster != sweep->axes.items + sweep->axes.count; faster++) {
        point /= faster->values.count;
    }
    return point % axis->values.count;
}

const char *dperf_sweep_value(const dperf_sweep *sweep, size_t point, const dperf_axis *axis)
{
    return axis->values.items[dperf_sweep_place(sweep, point, axis)];
}

const char *dperf_sweep_platform(const dperf_sweep *sweep, size_t point)
{
    const dperf_axis *const axis = find_axis(sweep, DPERF_PLATFORM_AXIS);
    return axis ? dperf_sweep_value(sweep, point, axis) : sweep->question.scenario->platform;
}

static dperf_point predict_point(const void *study, size_t point)
{
    const dperf_sweep *const sweep = study;
    dperf_scenario scenario = dperf_scenario_copy(sweep->question.scenario);
    dperf_error error;
    bool done = true;
    DPERF_EACH (axis, sweep->axes) {
        done = done && apply(&scenario, axis->key, dperf_sweep_value(sweep, point, axis), &error);
    }
    dperf_question question = sweep->question;
    question.scenario = &scenario;
    const dperf_point result = done ? dperf_point_predict(&question) : dperf_failed_point(error.message);
    dperf_scenario_free(&scenario);
    return result;
}

/* An imported trace may lie in many files, so what was read from them counts too. */
static void describe_trace(const dperf_question *question, dperf_bytes *text)
{
    struct stat status = {0};
    stat(question->trace_path, &status);
    dperf_put_signed(text, status.st_size);
    dperf_put_signed(text, status.st_mtim.tv_sec);
    dperf_put_signed(text, status.st_mtim.tv_nsec);
    for (uint32_t rank = 0; rank < dperf_trace_run(question->trace)->ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(question->trace, rank);
        dperf_put_unsigned(text, totals.steps);
        dperf_put_unsigned(text, totals.compute_ns);
        dperf_put_unsigned(text, totals.call_ns);
    }
}

static bool describe_points(const dperf_sweep *sweep, dperf_bytes *text, dperf_error *error)
{
    const dperf_scenario *const base = sweep->question.scenario;
    dperf_put_unsigned(text, base->simulate_all);
    DPERF_EACH (setting, base->settings) {
        dperf_put_string(text, *setting);
    }
    bool readable = dperf_describe_platform(dperf_sweep_platform(sweep, 0), text, error);
    DPERF_EACH (axis, sweep->axes) {
        dperf_put_string(text, axis->key);
        DPERF_EACH (value, axis->values) {
            dperf_put_string(text, *value);
            readable = readable &&
                       (strcmp(axis->key, DPERF_PLATFORM_AXIS) != 0 || dperf_describe_platform(*value, text, error));
        }
    }
    return readable && (!base->hostfile || dperf_read_file(base->hostfile, LARGEST_HOSTFILE, text, error));
}

bool dperf_sweep_batch(const dperf_sweep *sweep, dperf_batch *batch, dperf_error *error)
{
    dperf_bytes text = {0};
    describe_trace(&sweep->question, &text);
    const bool described = describe_points(sweep, &text, error);
    *batch = (dperf_batch){"sweep", dperf_journal_key(&text), dperf_sweep_size(sweep), sweep, predict_point, NULL};
    free(text.items);
    return described;
}

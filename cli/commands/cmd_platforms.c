/* dperf platforms: lists the presets, or shows a sheet. */
#include "cli/command.h"
#include "cli/output/json.h"
#include "predictor/platform/platform.h"
#include "predictor/platform/sheets/cpus.h"
#include "predictor/platform/sheets/sheet.h"

#include <string.h>

static const dperf_option options[] = {
    {"cpus", 0, NULL, "list the processors that a machine sheet can name, with their sources"},
    {"json", 0, NULL, "print the list as JSON"},
    {0}};

/* Adds the preset to `list`, or prints it when that is NULL. */
static bool show(const char *name, json_t *list, dperf_error *error)
{
    dperf_platform platform;
    if (!dperf_platform_load(&platform, name, error)) {
        return false;
    }
    const char *const description = dperf_platform_property(&platform, "dperf/description");
    const bool is_default = strcmp(name, DPERF_DEFAULT_PLATFORM) == 0;
    if (list) {
        json_array_append_new(list, json_pack("{s:o,s:o,s:o,s:b}", "name", dperf_json_text(name), "description",
                                              dperf_json_text(description), "file", dperf_json_text(platform.path),
                                              "default", is_default));
    } else {
        char *const line =
            dperf_format("%-18s %s%s\n", name, description ? description : "", is_default ? " (default)" : "");
        dperf_print_text(stdout, line);
        free(line);
    }
    dperf_platform_free(&platform);
    return true;
}

static int list_cpus(bool as_json)
{
    json_t *const list = json_array();
    for (const dperf_cpu *cpu = dperf_cpus; cpu->name; cpu++) {
        json_array_append_new(list, json_pack("{s:s,s:s,s:i,s:f,s:f,s:f,s:s}", "name", cpu->name, "design", cpu->design,
                                              "cores", (int)cpu->cores, "base_ghz", cpu->base_ghz, "boost_ghz",
                                              cpu->boost_ghz, "peak_memory_gigabytes_per_second", cpu->peak_gigabytes,
                                              "source", cpu->source));
        if (!as_json) {
            printf("%-18s %-15s %3u cores, %.2f GHz, %4.0f GB/s at peak. %s\n", cpu->name, cpu->design, cpu->cores,
                   cpu->base_ghz, cpu->peak_gigabytes, cpu->source);
        }
    }
    if (as_json) {
        json_t *const result = dperf_json_result();
        json_object_set(result, "cpus", list);
        dperf_json_print(result);
    }
    json_decref(list);
    return DPERF_EXIT_OK;
}

static int show_sheet(const char *path)
{
    dperf_bytes text = {0};
    dperf_error error;
    const bool is_valid = dperf_sheet_show(path, &text, &error);
    if (is_valid && text.items) {
        dperf_print_text(stdout, text.items);
    }
    free(text.items);
    return is_valid ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count > (arguments->options.count == 0) || arguments->program) {
        return dperf_usage_error(arguments, "platforms takes one sheet, or else only options");
    }
    if (arguments->operands.count > 0) {
        return show_sheet(arguments->operands.items[0]);
    }
    if (dperf_option_value(arguments, "cpus")) {
        return list_cpus(dperf_option_value(arguments, "json"));
    }
    dperf_strings names = {0};
    dperf_list_presets(&names);
    json_t *const list = dperf_option_value(arguments, "json") ? json_array() : NULL;
    dperf_error error;
    bool done =
        names.count > 0 || dperf_fail(&error, "this installation has no share/dperf/platforms; install dperf again");
    DPERF_EACH (name, names) {
        done = done && show(*name, list, &error);
    }
    dperf_strings_free(&names);
    if (done && list) {
        json_t *const result = dperf_json_result();
        json_object_set(result, "platforms", list);
        dperf_json_print(result);
    }
    json_decref(list);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

const dperf_command dperf_cmd_platforms = {
    .name = "platforms",
    .summary = "list the platforms that come with dperf",
    .usage = "dperf platforms [SHEET | [--cpus] [--json]]",
    .description =
        "Lists the names that --platform takes. The generic ones grow to any number of ranks, one on each\n"
        "node, with cores as fast as the recording core. --json also gives each one's SimGrid XML file,\n"
        "which is a good start for a platform of your own. With a machine sheet, it checks that and prints it,\n"
        "with the figures that its benchmarks fill in.",
    .options = {options},
    .run = run,
};

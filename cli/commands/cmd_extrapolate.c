/* dperf extrapolate: the trace of a large run, from the traces of a few small ones. */
#include "cli/command.h"
#include "cli/output/json.h"
#include "common/base/files.h"
#include "predictor/extrapolation/extrapolation.h"
#include "predictor/extrapolation/study.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static const dperf_option options[] = {
    {"to", 0, "NAME=VALUE", "the run to aim at: ranks, or a --param of the recordings", DPERF_ONCE_PER_KEY},
    {"output", 'o', "FILE.dperf", "the trace to write"},
    {"force", 0, NULL, "replace that file if it exists"},
    {"json", 0, NULL, "print the formulas and checks as JSON"},
    {0}};

static const struct {
    const char *key;
    const char *title;
} sections[DPERF_FINDING_KINDS] = {[DPERF_FINDING_CALL] = {"call", "Calls"},
                                   [DPERF_FINDING_BLOCK] = {"block", "Blocks"},
                                   [DPERF_FINDING_COMPUTE] = {"compute", "Compute, each time"}};

static void print_list(const char *label, const dperf_strings *texts, const char *separator)
{
    fputs(label, stdout);
    DPERF_EACH (text, *texts) {
        fputs(text == texts->items ? "" : separator, stdout);
        dperf_print_text(stdout, *text);
    }
    putchar('\n');
}

static void print_finding(const dperf_finding *finding)
{
    printf("%*s", 2 + 2 * (int)finding->depth, "");
    if (finding->kind == DPERF_FINDING_COMPUTE) {
        printf("%3.0f%% ", 100 * finding->share);
    }
    dperf_print_text(stdout, finding->where);
    for (size_t i = 0; i < finding->subjects.count; i++) {
        const char *const subject = finding->subjects.items[i];
        printf("%s%s%s", i ? "; " : ": ", subject, strcmp(subject, "if") == 0 ? " " : " = ");
        dperf_print_text(stdout, finding->formulas.items[i]);
    }
    putchar('\n');
}

static void print_test(const dperf_extrapolation *result)
{
    printf("Test:   ");
    dperf_print_text(stdout, result->held_out);
    printf(", predicted from the other traces, has ");
    if (result->has_same_calls) {
        printf("the same calls and partners");
    } else {
        printf("%.1f%% more or fewer calls", 100 * result->held_out_call_error);
    }
    printf(";\n        sizes are off by %.1f%% and compute by %+.1f%%\n", 100 * result->held_out_byte_error,
           100 * result->held_out_compute_error);
}

static void print_result(const char *output, const dperf_extrapolation *result)
{
    printf("Wrote ");
    dperf_print_text(stdout, output);
    printf(": %" PRIu64 " MPI calls on %" PRIu32 " rank%s\n", result->steps, result->ranks,
           result->ranks == 1 ? "" : "s");
    print_list("Target: ", &result->target, ", ");
    print_list("From:   ", &result->sources, "; ");
    if (result->grid) {
        printf("Grid:   %s\n", result->grid);
    }
    DPERF_EACH (finding, result->findings) {
        if (finding == result->findings.items || finding->kind != finding[-1].kind) {
            printf("\n%s\n", sections[finding->kind].title);
        }
        print_finding(finding);
    }
    putchar('\n');
    if (result->held_out) {
        print_test(result);
    }
    printf("Error:  predictions widen by a standard error of %.1f%% of compute and %.1f%% of communication\n",
           100 * result->compute_error, 100 * result->message_error);
    DPERF_EACH (note, result->notes) {
        printf("Note:   ");
        dperf_print_text(stdout, *note);
        putchar('\n');
    }
    DPERF_EACH (warning, result->warnings) {
        printf("Warning: ");
        dperf_print_text(stdout, *warning);
        putchar('\n');
    }
}

static json_t *formulas_json(const dperf_extrapolation *result)
{
    json_t *const formulas = json_array();
    DPERF_EACH (finding, result->findings) {
        for (size_t i = 0; i < finding->subjects.count; i++) {
            json_t *const formula = json_pack("{s:s,s:o,s:s,s:o}", "kind", sections[finding->kind].key, "where",
                                              dperf_json_text(finding->where), "quantity", finding->subjects.items[i],
                                              "formula", dperf_json_text(finding->formulas.items[i]));
            if (finding->kind == DPERF_FINDING_COMPUTE) {
                json_object_set_new(formula, "share", json_real(finding->share));
            }
            json_array_append_new(formulas, formula);
        }
    }
    return formulas;
}

static void print_json(const char *output, const dperf_extrapolation *result)
{
    json_t *const answer = dperf_json_result();
    json_object_update_new(
        answer, json_pack("{s:o,s:I,s:I,s:o,s:o,s:s?,s:o,s:{s:o,s:b,s:f,s:f,s:f},s:{s:f,s:f},s:o}", "output",
                          dperf_json_text(output), "ranks", (json_int_t)result->ranks, "steps",
                          (json_int_t)result->steps, "target", dperf_json_texts(&result->target), "sources",
                          dperf_json_texts(&result->sources), "grid", result->grid, "formulas", formulas_json(result),
                          "held_out", "trace", result->held_out ? dperf_json_text(result->held_out) : json_null(),
                          "same_calls", result->has_same_calls, "call_error", result->held_out_call_error, "byte_error",
                          result->held_out_byte_error, "compute_error", result->held_out_compute_error,
                          "standard_errors", "compute", result->compute_error, "communication", result->message_error,
                          "warnings", dperf_json_texts(&result->warnings)));
    json_object_set_new(answer, "notes", dperf_json_texts(&result->notes));
    dperf_json_print(answer);
}

/* Finds out before the work. Not even --force gives up a recording for what was derived from it. */
static bool can_write(const dperf_extrapolation_request *request, dperf_error *error)
{
    struct stat output;
    const bool exists = stat(request->output, &output) == 0;
    DPERF_EACH (path, request->traces) {
        struct stat input;
        if (exists && stat(*path, &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
            return dperf_fail(error, "%s is one of the traces to extrapolate from; name another output",
                              request->output);
        }
    }
    return dperf_can_write(request->output, request->replace, error);
}

static int read_request(const dperf_arguments *arguments, dperf_extrapolation_request *request)
{
    DPERF_EACH (operand, arguments->operands) {
        dperf_strings_add(&request->traces, *operand);
    }
    DPERF_EACH (option, arguments->options) {
        dperf_error error;
        if (strcmp(option->name, "to") != 0) {
            continue;
        }
        if (!dperf_check_target(option->value, &error)) {
            return dperf_usage_error(arguments, "--to: %s", error.message);
        }
        DPERF_EACH (earlier, request->targets) {
            if (strncmp(*earlier, option->value, strcspn(*earlier, "=") + 1) == 0) {
                return dperf_usage_error(arguments, "--to gives both %s and %s; one trace is of one run", *earlier,
                                         option->value);
            }
        }
        dperf_strings_add(&request->targets, option->value);
    }
    if (request->traces.count == 0 || arguments->program) {
        return dperf_usage_error(arguments,
                                 "give the traces of at least %d small runs; `dperf scale` records them for you",
                                 DPERF_LEAST_RECORDINGS);
    }
    if (request->targets.count == 0) {
        return dperf_usage_error(arguments, "say what to aim at, as in --to ranks=1024");
    }
    return request->output ? DPERF_EXIT_OK : dperf_usage_error(arguments, "name the trace to write with -o FILE.dperf");
}

static int run(const dperf_arguments *arguments)
{
    dperf_extrapolation_request request = {.output = dperf_option_value(arguments, "output"),
                                           .replace = dperf_option_value(arguments, "force")};
    int status = read_request(arguments, &request);
    dperf_extrapolation result = {0};
    dperf_error error;
    if (status == DPERF_EXIT_OK && can_write(&request, &error) && dperf_extrapolate(&request, &result, &error)) {
        (dperf_option_value(arguments, "json") ? print_json : print_result)(request.output, &result);
    } else if (status == DPERF_EXIT_OK) {
        status = dperf_report_failure(&error);
    }
    dperf_extrapolation_free(&result);
    dperf_strings_free(&request.traces);
    dperf_strings_free(&request.targets);
    return status;
}

const dperf_command dperf_cmd_extrapolate = {
    .name = "extrapolate",
    .summary = "derive the trace of a large run from those of a few small ones",
    .usage = "dperf extrapolate TRACE... --to NAME=VALUE [--to ...] -o FILE.dperf [OPTIONS]",
    .description =
        "Writes an ordinary trace for more ranks, or for another value of a parameter that `dperf record --param`\n"
        "noted, from at least three traces of one program. `dperf predict --to` makes the recordings too.\n\n"
        "  dperf extrapolate p9.dperf p16.dperf p25.dperf p36.dperf --to ranks=400 -o p400.dperf\n"
        "  dperf extrapolate s20.dperf s40.dperf s60.dperf --to steps=5000 -o long.dperf",
    .options = {options},
    .run = run,
};

/* dperf loops: each loop's verdict. */
#include "cli/output/json.h"
#include "cli/record_options.h"
#include "common/base/paths.h"
#include "runtime/session/plan.h"

#include <inttypes.h>
#include <string.h>

static const dperf_option options[] = {{"json", 0, NULL, "print JSON"}, {0}};

static json_t *place_as_json(dperf_place place)
{
    return json_pack("{s:o, s:I}", "file", dperf_json_text(place.file), "line", (json_int_t)place.line);
}

static json_t *verdict_as_json(const dperf_verdict *verdict)
{
    json_t *const chain = json_array();
    DPERF_EACH (link, verdict->chain) {
        json_t *const step = place_as_json(link->place);
        json_object_set_new(step, "what", dperf_json_text(link->what));
        json_array_append_new(chain, step);
    }
    json_t *const loop = json_pack("{s:o}", "id", json_sprintf("%016" PRIx64, verdict->loop->id));
    json_object_update_new(loop, place_as_json(verdict->loop->place));
    json_object_update_new(loop,
                           json_pack("{s:I, s:b, s:s, s:o, s:o, s:o}", "column", (json_int_t)verdict->loop->column,
                                     "shortened", verdict->shortened, "reason_code", dperf_reason_code(verdict->reason),
                                     "reason", dperf_json_text(verdict->explanation), "chain", chain, "hint",
                                     verdict->hint ? dperf_json_text(verdict->hint) : json_null()));
    json_object_set_new(loop, "varies", json_boolean(verdict->varies));
    json_object_set_new(loop, "freed_by_offered_hints", json_boolean(verdict->follows_advice));
    return loop;
}

static void print_json(const dperf_verdicts *verdicts)
{
    json_t *const loops = json_array();
    json_t *const checks = json_array();
    DPERF_EACH (verdict, verdicts->loops) {
        json_array_append_new(loops, verdict_as_json(verdict));
    }
    DPERF_EACH (forced, verdicts->forced) {
        if (!forced->by_hint) {
            json_array_append_new(checks, place_as_json(forced->condition->place));
        }
    }
    json_t *const result = dperf_json_result();
    json_object_update_new(result, json_pack("{s:o, s:o, s:o, s:o, s:o}", "loops", loops, "self_checks", checks,
                                             "hints", dperf_json_texts(&verdicts->hints), "not_rewritten",
                                             dperf_json_texts(&verdicts->problems), "not_placed",
                                             dperf_json_texts(&verdicts->unplaced)));
    json_object_set_new(result, "offered_hints", dperf_json_texts(&verdicts->advice));
    dperf_json_print(result);
}

static void print_line(const char *before, dperf_place place, const char *text)
{
    printf("%s", before);
    dperf_print_text(stdout, dperf_base_name(place.file));
    printf(":%" PRIu32 ": ", place.line);
    dperf_print_text(stdout, text);
    putchar('\n');
}

static void print_verdict(const dperf_verdict *verdict)
{
    printf("  %5" PRIu32 ":%-3" PRIu32 " %s", verdict->loop->place.line, verdict->loop->column,
           verdict->shortened ? "shortened" : "whole: ");
    if (verdict->reason != DPERF_REASON_NONE) {
        printf("%s", verdict->shortened ? ": " : "");
        dperf_print_text(stdout, verdict->explanation);
    }
    puts(verdict->varies ? ", but only within a call: what sets its work may change from one call to the next" : "");
    DPERF_EACH (link, verdict->chain) {
        print_line("              ", link->place, link->what);
    }
    if (verdict->follows_advice) {
        printf("              the hints at the end would shorten it\n");
    } else if (verdict->hint) {
        printf("              to shorten it on your word: --hint '");
        dperf_print_text(stdout, verdict->hint);
        printf("'\n");
    }
}

static void print_all(const char *before, const dperf_strings *texts)
{
    DPERF_EACH (text, *texts) {
        printf("%s", before);
        dperf_print_text(stdout, *text);
        putchar('\n');
    }
}

static void print_text(const dperf_verdicts *verdicts)
{
    const char *file = "";
    size_t shortened = 0;
    size_t freed = 0;
    DPERF_EACH (verdict, verdicts->loops) {
        if (strcmp(file, verdict->loop->place.file) != 0) {
            file = verdict->loop->place.file;
            dperf_print_text(stdout, file);
            putchar('\n');
        }
        print_verdict(verdict);
        shortened += verdict->shortened;
        freed += verdict->follows_advice;
    }
    printf("\n%zu of %zu loops can be shortened.\n", shortened, verdicts->loops.count);
    if (freed) {
        printf("So can %zu more, on your word; try it with 'dperf check' on a small case:\n", freed);
    }
    DPERF_EACH (hint, verdicts->advice) {
        printf("  --hint '");
        dperf_print_text(stdout, *hint);
        printf("'\n");
    }
    DPERF_EACH (forced, verdicts->forced) {
        if (!forced->by_hint) {
            print_line("Self-check at ", forced->condition->place, "made to pass in a shortened run");
        }
    }
    print_all("Rests on the hint: ", &verdicts->hints);
    print_all("", &verdicts->problems);
    print_all("Warning: ", &verdicts->unplaced);
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "name one program that dperf-cc built");
    }
    dperf_hints hints = {0};
    dperf_analysis analysis = {0};
    dperf_error error;
    int status = dperf_read_hints(arguments, &hints);
    if (status == DPERF_EXIT_OK && !dperf_analyse(arguments->operands.items[0], &hints, true, &analysis, &error)) {
        status = dperf_report_failure(&error);
    }
    if (status == DPERF_EXIT_OK) {
        (dperf_option_value(arguments, "json") ? print_json : print_text)(&analysis.verdicts);
    }
    dperf_analysis_free(&analysis);
    dperf_hints_free(&hints);
    return status;
}

const dperf_command dperf_cmd_loops = {
    .name = "loops",
    .summary = "tell which of a program's loops are shortened, and why others are not",
    .usage = "dperf loops BINARY [--hint HINT]... [--hints FILE] [--json]",
    .description =
        "Analyses a program that dperf-cc built, without running it. For a loop that must run in full, it shows\n"
        "the chain from the loop to the place that its results would steer, and the hint that would change that.",
    .options = {options, DPERF_HINT_OPTIONS},
    .run = run};

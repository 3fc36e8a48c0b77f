#include "cli/estimate_options.h"

#include "instrumenter/safety/summary/hints.h"
#include "predictor/platform/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DEFAULT_LEVEL "-O2"
#define MACRO_NOTE "macro "

const dperf_option dperf_build_options[] = {
    {"define", 'D', "NAME[=VALUE]", "define a macro, as for the compiler; so are the next ones", DPERF_REPEATED},
    {"undefine", 'U', "NAME", "take a macro's definition back", DPERF_REPEATED},
    {"include-dir", 'I', "FOLDER", "look for headers there", DPERF_REPEATED},
    {"optimize", 'O', "LEVEL", "the level at which the program will be built (default: " DEFAULT_LEVEL ")",
     DPERF_REPEATED},
    {"std", 's', "STANDARD", "the language, as in -std=c11", DPERF_REPEATED},
    {"feature", 'f', "NAME", "as in -ffast-math and -fno-tree-vectorize", DPERF_REPEATED},
    {"machine", 'm', "NAME", "as in -march=native and -mavx2", DPERF_REPEATED},
    {"library", 'l', "NAME", "has no effect, nor do the next three", DPERF_REPEATED},
    {"library-dir", 'L', "FOLDER", "", DPERF_REPEATED},
    {"warning", 'W', "NAME", "", DPERF_REPEATED},
    {"debug", 'g', NULL, ""},
    {0}};

const dperf_option dperf_answer_options[] = {
    {"param", 0, "NAME=VALUE", "the value of a variable that the program reads, or of a macro", DPERF_ONCE_PER_KEY},
    {"hint", 0, "HINT", "'iterations cg.c:89 150' or 'assume io.c:12 false'", DPERF_REPEATED},
    {"hints", 0, "FILE", "a file with one hint on each line", DPERF_REPEATED},
    {"taken", 0, "FILE:LINE=SHARE", "how often the condition on that line holds, from 0 to 1", DPERF_ONCE_PER_KEY},
    {"cost", 0, "FUNCTION=TIME", "the time of one call of a function without source, such as 2ms", DPERF_ONCE_PER_KEY},
    {0}};

static void add_flag(const dperf_given_option *given, dperf_strings *flags)
{
    for (const dperf_option *option = dperf_build_options; option->letter != 'l'; option++) {
        if (strcmp(option->name, given->name) == 0) {
            const bool is_short_of_std = option->letter == 's' && strncmp(given->value, "td=", 3) != 0;
            dperf_strings_addf(flags, "-%c%s%s", option->letter, is_short_of_std ? "td=" : "", given->value);
        }
    }
}

static bool is_number(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value) && !isspace((unsigned char)*text);
}

static int read_parameter(const dperf_arguments *arguments, const char *text, dperf_estimate_settings *settings)
{
    const size_t length = strspn(text, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    double value = 0;
    if (length == 0 || text[length] != '=' || !is_number(text + length + 1, &value)) {
        return dperf_usage_error(arguments, "--param takes NAME=NUMBER, not '%s'", text);
    }
    DPERF_PUSH(settings->answers.parameters, (dperf_answer){dperf_format("%.*s", (int)length, text), 0, value, false});
    const bool is_whole = value == floor(value) && fabs(value) < 0x1p63;
    dperf_strings_addf(&settings->for_lower, is_whole ? "%.*s=%.0f" : "%.*s=%.17g", (int)length, text, value);
    return DPERF_EXIT_OK;
}

static int read_share(const dperf_arguments *arguments, const char *text, dperf_estimate_settings *settings)
{
    const char *const equals = strrchr(text, '=');
    const char *const colon = strrchr(text, ':');
    double share = 0;
    if (!equals || !colon || colon == text || colon + 1 == equals ||
        colon + 1 + strspn(colon + 1, "0123456789") != equals || !is_number(equals + 1, &share) || share < 0 ||
        share > 1) {
        return dperf_usage_error(arguments, "--taken takes FILE:LINE=SHARE, with a share from 0 to 1, not '%s'", text);
    }
    dperf_strings_addf(&settings->for_lower, "%.*s:%.17g", (int)(equals - text), text, share);
    dperf_strings_addf(&settings->hints, "taken %s", text);
    return DPERF_EXIT_OK;
}

static int read_cost(const dperf_arguments *arguments, const char *text, dperf_estimate_settings *settings)
{
    const char *const equals = strrchr(text, '=');
    double seconds = 0;
    if (!equals || equals == text || !dperf_parse_quantity(DPERF_LATENCY, equals + 1, &seconds) || seconds < 0) {
        return dperf_usage_error(arguments, "--cost takes FUNCTION=TIME, such as solve=2ms, not '%s'", text);
    }
    DPERF_PUSH(settings->answers.functions,
               (dperf_answer){dperf_format("%.*s", (int)(equals - text), text), 0, seconds, false});
    dperf_strings_addf(&settings->hints, "cost %s", text);
    return DPERF_EXIT_OK;
}

/* Those on which loops are shortened say nothing here. */
static void take_hints(dperf_hints *hints, dperf_estimate_settings *settings)
{
    DPERF_EACH (hint, *hints) {
        if (hint->iterations.count == 1) {
            DPERF_PUSH(settings->answers.iterations, (dperf_answer){dperf_copy_string(hint->file), hint->line,
                                                                    (double)hint->iterations.items[0], false});
        } else if (hint->kind == DPERF_HINT_ASSUME) {
            dperf_strings_addf(&settings->for_lower, "%s:%u:%d", hint->file, hint->line, hint->value);
        } else {
            continue;
        }
        char *const text = dperf_hint_text(hint);
        dperf_strings_add(&settings->hints, text);
        free(text);
    }
    dperf_hints_free(hints);
}

static int read_option(const dperf_arguments *arguments, const dperf_given_option *option, dperf_hints *hints,
                       dperf_estimate_settings *settings)
{
    dperf_error error;
    if (strcmp(option->name, "hint") == 0 && !dperf_hints_parse(hints, option->value, "--hint", &error)) {
        return dperf_usage_error(arguments, "%s", error.message);
    }
    if (strcmp(option->name, "hints") == 0 && !dperf_hints_read(hints, option->value, &error)) {
        return dperf_report_failure(&error);
    }
    if (strcmp(option->name, "optimize") == 0 && strcmp(option->value, "fast") != 0 &&
        (strlen(option->value) != 1 || !strchr("0123gsz", *option->value))) {
        return dperf_usage_error(arguments, "-O takes 0, 1, 2, 3, g, s, z or fast, not '%s'", option->value);
    }
    add_flag(option, &settings->flags);
    return strcmp(option->name, "param") == 0   ? read_parameter(arguments, option->value, settings)
           : strcmp(option->name, "taken") == 0 ? read_share(arguments, option->value, settings)
           : strcmp(option->name, "cost") == 0  ? read_cost(arguments, option->value, settings)
                                                : DPERF_EXIT_OK;
}

int dperf_estimate_settings_read(const dperf_arguments *arguments, dperf_estimate_settings *settings)
{
    if (!dperf_option_value(arguments, "optimize")) {
        dperf_strings_add(&settings->flags, DEFAULT_LEVEL);
    }
    dperf_hints hints = {0};
    int status = DPERF_EXIT_OK;
    DPERF_EACH (option, arguments->options) {
        status = status == DPERF_EXIT_OK ? read_option(arguments, option, &hints, settings) : status;
    }
    DPERF_EACH (hint, hints) {
        if (status == DPERF_EXIT_OK && hint->iterations.count > 1) {
            status = dperf_usage_error(
                arguments, "%s: an estimate takes one count for a loop; give the mean of its uses", hint->origin);
        }
    }
    take_hints(&hints, settings);
    settings->given_iterations = settings->answers.iterations.count;
    return status;
}

void dperf_estimate_settings_complete(dperf_estimate_settings *settings, const dperf_model_code *code)
{
    dperf_hints pragmas = {0};
    DPERF_EACH (at, code->hints) {
        const char *const text = code->bytes.items + *at;
        if (strncmp(text, MACRO_NOTE, strlen(MACRO_NOTE)) == 0) {
            dperf_answer_for(&settings->answers.parameters, text + strlen(MACRO_NOTE), 0);
        } else if (dperf_hints_parse(&pragmas, text, "#pragma dperf", &(dperf_error){""}) && pragmas.count &&
                   dperf_answer_for(&settings->answers.iterations, pragmas.items->file, pragmas.items->line)) {
            dperf_hints_free(&pragmas); /* the option wins */
        }
        take_hints(&pragmas, settings);
    }
}

bool dperf_estimate_settings_check(const dperf_estimate_settings *settings, const dperf_answer_list *parameters,
                                   dperf_error *error)
{
    const dperf_answers *const answers = &settings->answers;
    DPERF_EACH (given, answers->parameters) {
        if (!given->was_used) {
            dperf_fail(error, "the program does not use a parameter %s;%s", given->name,
                       parameters->count ? " it has" : " it has none");
            DPERF_EACH (known, *parameters) {
                dperf_fail(error, "%s%s %s", error->message, known == parameters->items ? "" : ",", known->name);
            }
            return false;
        }
    }
    for (size_t i = 0; i < settings->given_iterations; i++) {
        if (!answers->iterations.items[i].was_used) {
            return dperf_fail(error, "the program reaches no loop at %s:%u whose iterations are open",
                              answers->iterations.items[i].name, answers->iterations.items[i].line);
        }
    }
    DPERF_EACH (given, answers->functions) {
        if (!given->was_used) {
            return dperf_fail(error, "the program calls no function %s that lacks both a source and a model",
                              given->name);
        }
    }
    return true;
}

void dperf_estimate_settings_free(dperf_estimate_settings *settings)
{
    dperf_strings_free(&settings->flags);
    dperf_strings_free(&settings->for_lower);
    dperf_strings_free(&settings->hints);
    dperf_answers_free(&settings->answers);
}

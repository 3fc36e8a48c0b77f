#include "cli/campaign/goal.h"

#include "common/base/files.h"
#include "common/trace/store/writer.h"

#include <math.h>
#include <string.h>

enum {
    LARGEST_TEMPLATE = 64 << 20,
    MOST_GIVEN = 12
};

static const double LARGEST_VALUE = 1e15;

const dperf_option dperf_goal_options[] = {
    {"to", 0, "NAME=VALUE", "ask about the run in which {NAME} is this: its steps, end time or size",
     DPERF_ONCE_PER_KEY},
    {"from", 0, "NAME=V1,V2,...", "run it with these smaller values, or rank counts, and let dperf choose no others",
     DPERF_ONCE_PER_KEY},
    {"template", 0, "FILE", "an input file with {NAME} in it, which each run sees filled in", DPERF_REPEATED},
    {"record-up-to", 0, "RANKS", "record no more ranks than this, and extrapolate beyond"},
    {0}};

/* NAN unless the text starts with a number above 0. */
static double read_value(const char **text)
{
    char *end = NULL;
    const double value = **text == '.' || (**text >= '0' && **text <= '9') ? strtod(*text, &end) : NAN;
    *text = end ? end : *text;
    return value > 0 && value < LARGEST_VALUE ? value : NAN;
}

static size_t name_of(const dperf_goal *goal, const char *pair)
{
    const size_t length = strcspn(pair, "=");
    size_t which = 0;
    while (which < goal->names.count &&
           (strncmp(goal->names.items[which], pair, length) != 0 || goal->names.items[which][length])) {
        which++;
    }
    return which;
}

static bool are_ranks(double value)
{
    return value == rint(value) && value <= DPERF_MAX_RANKS;
}

static int read_target(const dperf_arguments *arguments, const char *pair, dperf_goal *goal)
{
    const size_t length = dperf_name_length(pair);
    const char *rest = pair + length + (pair[length] == '=');
    const bool has_point = strchr(rest, '.') && !strpbrk(rest, "eE");
    const double value = length > 0 && pair[length] == '=' ? read_value(&rest) : NAN;
    if (isnan(value) || *rest) {
        return dperf_usage_error(
            arguments, "--to takes a name and a number above 0, such as steps=100000 or end=2.5, not '%s'", pair);
    }
    const size_t which = name_of(goal, pair);
    if (which == 0) {
        return dperf_usage_error(arguments, "give the ranks with -n, not with --to");
    }
    if (which == DPERF_MOST_NAMES) {
        return dperf_usage_error(arguments, "--to takes at most %d names", DPERF_MOST_NAMES - 1);
    }
    dperf_strings_addf(&goal->names, "%.*s", (int)length, pair);
    goal->target.values[which] = value;
    goal->target.is_real[which] = has_point || value != rint(value);
    return DPERF_EXIT_OK;
}

static int lowest_first(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static int read_given(const dperf_arguments *arguments, const char *pair, dperf_goal *goal)
{
    const size_t which = name_of(goal, pair);
    const char *rest = strchr(pair, '=');
    if (which == goal->names.count || !rest) {
        return dperf_usage_error(
            arguments, "--from takes ranks or a name that --to gives, and values, as in steps=100,200,400; not '%s'",
            pair);
    }
    dperf_values *const values = &goal->given[which];
    values->count = 0;
    bool is_valid = true;
    do {
        rest++;
        const double value = read_value(&rest);
        is_valid = which ? value < goal->target.values[which] : are_ranks(value);
        DPERF_EACH (earlier, *values) {
            is_valid &= *earlier != value;
        }
        DPERF_PUSH(*values, value);
        goal->target.is_real[which] |= is_valid && value != rint(value);
    } while (is_valid && *rest == ',');
    if (!is_valid || *rest || values->count < 2 || values->count > MOST_GIVEN) {
        return dperf_usage_error(
            arguments, "--from takes 2 to %d different numbers between commas, above 0 and below the target, not '%s'",
            MOST_GIVEN, pair);
    }
    qsort(values->items, values->count, sizeof *values->items, lowest_first);
    return DPERF_EXIT_OK;
}

static int read_template(const char *path, dperf_goal *goal)
{
    dperf_error error;
    DPERF_PUSH(goal->templates, {.path = path});
    dperf_bytes *const text = &goal->templates.items[goal->templates.count - 1].text;
    dperf_bytes_add(text, "", 0);
    return dperf_read_file(path, LARGEST_TEMPLATE, text, &error) ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

/* An argument that ends in {NAME} after the filling, such as --size={size}, would be read as some other number. */
static char *forgotten_name(const dperf_strings *words)
{
    DPERF_EACH (word, *words) {
        const char *const brace = strrchr(*word, '{');
        const size_t length = brace ? dperf_name_length(brace + 1) : 0;
        if (length > 0 && strcmp(brace + 1 + length, "}") == 0 && (brace == *word || brace[-1] == '=')) {
            return dperf_format("%.*s", (int)length, brace + 1);
        }
    }
    return NULL;
}

/* A name that stands nowhere would change nothing, and the answer would be that of a run with some other value. */
static int check_use(const dperf_arguments *arguments, dperf_goal *goal)
{
    dperf_bindings trial = goal->target;
    trial.values[0] = fmax(1, trial.values[0]);
    dperf_filled_request filled;
    dperf_error error;
    bool is_valid = dperf_fill_request(goal, &trial, &filled, &error);
    char *const forgotten = is_valid && goal->target.count > 1 ? forgotten_name(&filled.words) : NULL;
    if (forgotten) {
        is_valid = dperf_fail(&error, "{%s} has no value; give it one with --to %s=VALUE", forgotten, forgotten);
    }
    free(forgotten);
    const uint32_t used = filled.used;
    dperf_filled_request_free(&filled);
    if (!is_valid) {
        return dperf_usage_error(arguments, "%s", error.message);
    }
    goal->has_rank_formula = used & 1;
    for (size_t which = 1; which < goal->target.count; which++) {
        if (!(used >> which & 1)) {
            return dperf_usage_error(
                arguments, "{%s} stands nowhere in the program's arguments or a --template, so --to cannot set it",
                goal->names.items[which]);
        }
    }
    return DPERF_EXIT_OK;
}

int dperf_read_goal(const dperf_arguments *arguments, dperf_goal *goal)
{
    *goal = (dperf_goal){0};
    dperf_strings_add(&goal->names, "ranks");
    int status = dperf_read_record_request(arguments, &goal->request);
    goal->target.values[0] = goal->request.ranks;
    DPERF_EACH (option, arguments->options) {
        if (status == DPERF_EXIT_OK && strcmp(option->name, "to") == 0 &&
            name_of(goal, option->value) % goal->names.count == 0) {
            status = read_target(arguments, option->value, goal);
        }
    }
    DPERF_EACH (option, arguments->options) {
        if (status == DPERF_EXIT_OK && strcmp(option->name, "from") == 0) {
            status = read_given(arguments, option->value, goal);
        } else if (status == DPERF_EXIT_OK && strcmp(option->name, "template") == 0) {
            status = read_template(option->value, goal);
        }
    }
    for (; goal->target.count < goal->names.count; goal->target.count++) {
        goal->target.names[goal->target.count] = goal->names.items[goal->target.count];
    }
    if (status == DPERF_EXIT_OK &&
        !dperf_option_count(arguments, "record-up-to", DPERF_MAX_RANKS, &goal->most_recorded)) {
        status = DPERF_EXIT_USAGE;
    }
    if (status == DPERF_EXIT_OK && goal->request.replaces_files &&
        (goal->target.count > 1 || goal->templates.count > 0)) {
        status = dperf_usage_error(
            arguments, "the runs for --to and --template never replace files; --keep-outputs keeps what they write");
    }
    return status == DPERF_EXIT_OK ? check_use(arguments, goal) : status;
}

void dperf_goal_free(dperf_goal *goal)
{
    dperf_record_request_free(&goal->request);
    dperf_strings_free(&goal->names);
    for (size_t which = 0; which < DPERF_MOST_NAMES; which++) {
        free(goal->given[which].items);
    }
    DPERF_EACH (template, goal->templates) {
        free(template->text.items);
    }
    free(goal->templates.items);
}

bool dperf_fill_request(const dperf_goal *goal, const dperf_bindings *bindings, dperf_filled_request *filled,
                        dperf_error *error)
{
    *filled = (dperf_filled_request){.request = goal->request};
    dperf_placeholders_seen seen = {0};
    bool is_valid = true;
    for (char *const *word = goal->request.program; is_valid && *word; word++) {
        dperf_bytes text = {0};
        is_valid = dperf_fill_placeholders(*word, strlen(*word), bindings, &text, &seen, error);
        dperf_strings_add(&filled->words, text.items);
        free(text.items);
    }
    DPERF_EACH (template, goal->templates) {
        dperf_bytes text = {0};
        is_valid = is_valid && (dperf_fill_placeholders(template->text.items, template->text.count, bindings, &text,
                                                        &seen, error) ||
                                dperf_fail(error, "in %s, %s", template->path, error->message));
        DPERF_PUSH(filled->texts, text);
        DPERF_PUSH(filled->request.stand_ins, {template->path, text.items, text.count});
    }
    dperf_strings *const parameters = &filled->request.parameters;
    *parameters = (dperf_strings){0};
    DPERF_EACH (pair, goal->request.parameters) {
        dperf_strings_add(parameters, *pair);
    }
    for (size_t which = 1; which < bindings->count; which++) {
        dperf_strings_addf(parameters, "%s=%.15g", bindings->names[which], bindings->values[which]);
    }
    DPERF_EACH (pair, seen.parameters) {
        dperf_strings_add(parameters, *pair);
    }
    filled->used = seen.used;
    filled->request.program = filled->words.items;
    filled->request.ranks = (uint32_t)bindings->values[0];
    dperf_placeholders_seen_free(&seen);
    return is_valid;
}

void dperf_filled_request_free(dperf_filled_request *filled)
{
    dperf_strings_free(&filled->words);
    dperf_strings_free(&filled->request.parameters);
    DPERF_EACH (text, filled->texts) {
        free(text->items);
    }
    free(filled->texts.items);
    free(filled->request.stand_ins.items);
}

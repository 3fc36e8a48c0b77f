#include "cli/command.h"

#include "common/base/bytes.h"
#include "common/base/printable.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* Answers of getopt_long */
enum {
    OPERAND = 1,
    FIRST_OPTION = 256
};

static const dperf_option help_option = {"help", 'h', NULL, "show this help", DPERF_ONCE};

void dperf_print_text(FILE *stream, const char *text)
{
    char *const clean = dperf_clean_text(text, DPERF_AS_LINES);
    fputs(clean, stream);
    free(clean);
}

static void print_message(const char *format, va_list values)
{
    char *message = NULL;
    if (vasprintf(&message, format, values) >= 0) {
        fputs("dperf: ", stderr);
        dperf_print_text(stderr, message);
        fputc('\n', stderr);
        free(message);
    }
}

void dperf_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
}

int dperf_usage_error(const dperf_arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    fprintf(stderr, "See 'dperf %s --help'.\n", arguments->command->name);
    return DPERF_EXIT_USAGE;
}

int dperf_report_failure(const dperf_error *error)
{
    dperf_note("%s", error->message);
    return DPERF_EXIT_FAILURE;
}

const char *dperf_option_value(const dperf_arguments *arguments, const char *name)
{
    const char *value = NULL;
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, name) == 0) {
            value = option->value;
        }
    }
    return value;
}

bool dperf_option_number(const dperf_arguments *arguments, const char *name, double least, double most, double *value)
{
    const char *const text = dperf_option_value(arguments, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    const double number = strtod(text, &end);
    if (end == text || *end || !(number >= least && number <= most)) {
        dperf_usage_error(arguments, "--%s takes a number from %g to %g, not '%s'", name, least, most, text);
        return false;
    }
    *value = number;
    return true;
}

bool dperf_option_count(const dperf_arguments *arguments, const char *name, uint32_t most, uint32_t *value)
{
    const char *const text = dperf_option_value(arguments, name);
    if (!text) {
        return true;
    }
    const unsigned long long number = text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
    if (number < 1 || number > most) {
        dperf_usage_error(arguments, "--%s takes a whole number from 1 to %u, not '%s'", name, most, text);
        return false;
    }
    *value = (uint32_t)number;
    return true;
}

/* The option at `index` over all of a command's tables, or NULL past the last. */
const dperf_option *dperf_option_at(const dperf_command *command, size_t index)
{
    for (size_t table = 0; table < DPERF_COUNT(command->options); table++) {
        for (const dperf_option *option = command->options[table]; option && option->name; option++) {
            if (index-- == 0) {
                return option;
            }
        }
    }
    return NULL;
}

static dperf_option_repeats repeats_in(const dperf_command *command, const dperf_option *option)
{
    const bool is_named = command->also_repeated && strcmp(command->also_repeated, option->name) == 0;
    return is_named ? DPERF_REPEATED : option->repeats;
}

bool dperf_option_may_repeat(const dperf_command *command, const dperf_option *option)
{
    return repeats_in(command, option) != DPERF_ONCE;
}

static void print_option(const dperf_option *option, bool repeats)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    char *const form =
        dperf_format("%3s --%s %s", option->letter ? letter : "", option->name, option->value ? option->value : "");
    printf("  %-28s %s%s\n", form, option->help, repeats && *option->help ? "; may be repeated" : "");
    free(form);
}

static void print_help(const dperf_command *command)
{
    printf("Usage: ");
    for (const char *at = command->usage; *at; at++) {
        printf(*at == '\n' ? "%c       " : "%c", *at);
    }
    printf("\n\n%s\n\nOptions:\n", command->description);
    const dperf_option *option;
    for (size_t i = 0; (option = dperf_option_at(command, i)); i++) {
        print_option(option, dperf_option_may_repeat(command, option));
    }
    print_option(&help_option, false);
}

/* The length of the dash at `text` that word processors and web pages put for '-', or 0. */
static size_t false_minus_length(const char *text)
{
    static const char *const dashes[] = {u8"\u00ad", u8"\u2010", u8"\u2011", u8"\u2012", u8"\u2013", u8"\u2014",
                                         u8"\u2015", u8"\u2212", u8"\ufe58", u8"\ufe63", u8"\uff0d"};
    for (size_t i = 0; i < DPERF_COUNT(dashes); i++) {
        if (strncmp(text, dashes[i], strlen(dashes[i])) == 0) {
            return strlen(dashes[i]);
        }
    }
    return 0;
}

/* Whether such a dash stands where an option or a number has its minus sign. A file may have any name. */
static bool has_false_minus(const char *word, bool is_value)
{
    for (const char *at = word; *at; at++) {
        const size_t length = false_minus_length(at);
        const bool starts_number =
            length && at > word && isdigit((unsigned char)at[length]) &&
            (strchr("=:, ", at[-1]) || (at - word > 1 && tolower(at[-1]) == 'e' && isdigit((unsigned char)at[-2])));
        if (starts_number ||
            (length && (at == word || (!is_value && *word == '-' && !memchr(word, '=', (size_t)(at - word)))))) {
            return access(word, F_OK) != 0;
        }
    }
    return false;
}

static int refuse_false_minus(const dperf_arguments *arguments, const char *word)
{
    return dperf_usage_error(arguments, "'%s' has a dash that only looks like a minus sign; type '-' in its place",
                             word);
}

static int take_option(dperf_arguments *arguments, const dperf_option *option, const char *value)
{
    if (has_false_minus(value, true)) {
        return refuse_false_minus(arguments, value);
    }
    const dperf_option_repeats repeats = repeats_in(arguments->command, option);
    const size_t key = repeats == DPERF_ONCE_PER_KEY ? strcspn(value, strchr(option->value, '=') ? "=" : ":") + 1 : 0;
    DPERF_EACH (earlier, arguments->options) {
        if (repeats != DPERF_REPEATED && strcmp(earlier->name, option->name) == 0 &&
            strncmp(earlier->value, value, key) == 0 && strcmp(earlier->value, value) != 0) {
            return dperf_usage_error(arguments, "--%s is given twice, as '%s' and as '%s'", option->name,
                                     earlier->value, value);
        }
    }
    DPERF_PUSH(arguments->options, (dperf_given_option){option->name, value});
    return DPERF_EXIT_OK;
}

/* A command's options as getopt_long takes them. It answers with FIRST_OPTION + the index, or with the letter. */
typedef struct {
    DPERF_ARRAY(const dperf_option *) options;
    DPERF_ARRAY(struct option) names;
    dperf_bytes letters;
} option_tables;

static void add_to_tables(option_tables *tables, const dperf_option *option)
{
    const int answer = FIRST_OPTION + (int)tables->options.count;
    DPERF_PUSH(tables->options, option);
    DPERF_PUSH(tables->names,
               (struct option){option->name, option->value ? required_argument : no_argument, NULL, answer});
    if (option->letter) {
        dperf_bytes_printf(&tables->letters, "%c%s", option->letter, option->value ? ":" : "");
    }
}

/* Abbreviations are refused: a script that used one would break when an option is added. */
static const dperf_option *option_for(const option_tables *tables, int answer, const char *word)
{
    if (answer >= FIRST_OPTION) {
        const dperf_option *const option = tables->options.items[answer - FIRST_OPTION];
        return strcspn(word + 2, "=") == strlen(option->name) ? option : NULL;
    }
    DPERF_EACH (option, tables->options) {
        if (answer && (*option)->letter == answer) {
            return *option;
        }
    }
    return NULL;
}

static int parse_and_run(dperf_arguments *arguments, const option_tables *tables, int argc, char **argv)
{
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0) {
        own++;
    }
    arguments->program = own + 1 < argc ? argv + own + 1 : NULL;
    optind = 1;
    while (optind < own) {
        const char *const word = argv[optind];
        if (has_false_minus(word, false)) {
            return refuse_false_minus(arguments, word);
        }
        const int answer = getopt_long(own, argv, tables->letters.items, tables->names.items, NULL);
        if (answer == OPERAND) {
            DPERF_PUSH(arguments->operands, word);
            continue;
        }
        const dperf_option *const option = option_for(tables, answer == '?' || answer == ':' ? optopt : answer, word);
        if (!option) {
            return dperf_usage_error(arguments, "unknown option '%s'", word);
        }
        if (answer == '?') {
            return dperf_usage_error(arguments, "--%s takes no value", option->name);
        }
        if (answer == ':') {
            return dperf_usage_error(arguments, "%s needs a value (%s)", word, option->value);
        }
        if (option == &help_option) {
            print_help(arguments->command);
            return DPERF_EXIT_OK;
        }
        const int status = take_option(arguments, option, option->value ? optarg : "");
        if (status != DPERF_EXIT_OK) {
            return status;
        }
    }
    return arguments->command->run(arguments);
}

int dperf_command_main(const dperf_command *command, int argc, char **argv)
{
    dperf_arguments arguments = {.command = command};
    option_tables tables = {0};
    dperf_bytes_printf(&tables.letters, "-:"); /* operands keep their order, and the messages are ours */
    const dperf_option *option;
    for (size_t i = 0; (option = dperf_option_at(command, i)); i++) {
        add_to_tables(&tables, option);
    }
    add_to_tables(&tables, &help_option);
    DPERF_PUSH(tables.names, (struct option){0});
    const int status = parse_and_run(&arguments, &tables, argc, argv);
    free(tables.options.items);
    free(tables.names.items);
    free(tables.letters.items);
    free(arguments.options.items);
    free(arguments.operands.items);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == DPERF_EXIT_OK) {
        dperf_note("cannot write the result: %s", strerror(errno));
        return DPERF_EXIT_FAILURE;
    }
    return status;
}

#include "cli/command.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void dperf_print_text(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f) {
            fprintf(stream, "\\x%02x", *at);
        } else if (*at == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) {
            fprintf(stream, "\\u%04x", *++at);
        } else {
            fputc(*at, stream);
        }
    }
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
static const dperf_option *option_at(const dperf_command *command, size_t index)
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

static void print_option(const dperf_option *option)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    char *const form =
        dperf_format("%3s --%s %s", option->letter ? letter : "", option->name, option->value ? option->value : "");
    printf("  %-28s %s\n", form, option->help);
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
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        print_option(option);
    }
    print_option(&(dperf_option){"help", 'h', NULL, "show this help"});
}

/* Finds the option that `word` names, and the value that it carries, as in --name=VALUE and -nVALUE. */
static const dperf_option *match_option(const dperf_command *command, const char *word, const char **value)
{
    const dperf_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        const size_t length = strlen(option->name);
        if (word[1] == '-' && strncmp(word + 2, option->name, length) == 0 && strchr("=", word[2 + length])) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
        if (word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

static int parse_and_run(dperf_arguments *arguments, int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        const char *const word = argv[i];
        if (strcmp(word, "--") == 0) {
            arguments->program = i + 1 < argc ? argv + i + 1 : NULL;
            break;
        }
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(arguments->command);
            return DPERF_EXIT_OK;
        }
        if (word[0] != '-' || !word[1]) {
            DPERF_PUSH(arguments->operands, word);
            continue;
        }
        const char *value = NULL;
        const dperf_option *const option = match_option(arguments->command, word, &value);
        if (!option) {
            return dperf_usage_error(arguments, "unknown option '%s'", word);
        }
        if (value && !option->value) {
            return dperf_usage_error(arguments, "--%s takes no value", option->name);
        }
        if (!value && option->value) {
            if (i + 1 == argc || strcmp(argv[i + 1], "--") == 0) {
                return dperf_usage_error(arguments, "%s needs a value (%s)", word, option->value);
            }
            value = argv[++i];
        }
        DPERF_PUSH(arguments->options, (dperf_given_option){option->name, value ? value : ""});
    }
    return arguments->command->run(arguments);
}

int dperf_command_main(const dperf_command *command, int argc, char **argv)
{
    dperf_arguments arguments = {.command = command};
    const int status = parse_and_run(&arguments, argc, argv);
    free(arguments.options.items);
    free(arguments.operands.items);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == DPERF_EXIT_OK) {
        dperf_note("cannot write the result: %s", strerror(errno));
        return DPERF_EXIT_FAILURE;
    }
    return status;
}

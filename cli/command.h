/* What every subcommand shares: its description, option parsing, messages and exit status. */
#ifndef DPERF_CLI_COMMAND_H
#define DPERF_CLI_COMMAND_H

#include "common/base/memory.h"

#include <stdint.h>
#include <stdio.h>

enum {
    DPERF_EXIT_OK = 0,
    DPERF_EXIT_FAILURE = 1,
    DPERF_EXIT_USAGE = 2
};

/* Whether an option may be given again with another value. The help says so by itself. */
typedef enum {
    DPERF_ONCE,
    DPERF_REPEATED,
    DPERF_ONCE_PER_KEY /* the key ends at the value's '=', or at its ':' where the help shows no '=' */
} dperf_option_repeats;

typedef struct {
    const char *name;  /* without the dashes; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value, or NULL for a flag */
    const char *help;
    dperf_option_repeats repeats;
} dperf_option;

typedef struct {
    const char *name;
    const char *value;
} dperf_given_option;

typedef struct dperf_command dperf_command;

/* A parsed command line. All strings are those of argv. */
typedef struct {
    const dperf_command *command;
    DPERF_ARRAY(dperf_given_option) options; /* in the order given */
    DPERF_ARRAY(const char *) operands;
    char *const *program; /* what follows "--", ended by NULL; NULL when nothing does */
} dperf_arguments;

/* cmd_NAME.c defines `const dperf_command dperf_cmd_NAME`. */
struct dperf_command {
    const char *name;
    const char *summary;
    const char *usage; /* one line for each form, each from "dperf" on */
    const char *description;
    const dperf_option *options[6]; /* its own table, and those that it shares with other commands */
    const char *also_repeated;      /* an option of a shared table that this command takes several times */
    int (*run)(const dperf_arguments *arguments);
};

/* The options of all its tables in turn; NULL after the last. */
const dperf_option *dperf_option_at(const dperf_command *command, size_t index);
bool dperf_option_may_repeat(const dperf_command *command, const dperf_option *option);

/* Parses argv, which starts at the command's name, and runs the command or prints its help. */
int dperf_command_main(const dperf_command *command, int argc, char **argv);

/* The value of an option (the last, if it may be repeated), "" for a flag, or NULL. */
const char *dperf_option_value(const dperf_arguments *arguments, const char *name);
/* These leave `value` alone when the option is absent. They print a usage error and return false for a bad one. */
bool dperf_option_count(const dperf_arguments *arguments, const char *name, uint32_t most, uint32_t *value);
bool dperf_option_number(const dperf_arguments *arguments, const char *name, double least, double most, double *value);

/* Each prints one message to stderr. The first two return the exit status. */
int dperf_usage_error(const dperf_arguments *arguments, const char *format, ...) DPERF_PRINTF(2);
int dperf_report_failure(const dperf_error *error);
void dperf_note(const char *format, ...) DPERF_PRINTF(1);

/* Prints a user's text with control characters escaped, so that it cannot drive the terminal. */
void dperf_print_text(FILE *stream, const char *text);

#endif

/* The options by which `dperf estimate` learns how a program is built, and what its source does not tell. */
#ifndef DPERF_CLI_ESTIMATE_OPTIONS_H
#define DPERF_CLI_ESTIMATE_OPTIONS_H

#include "cli/command.h"
#include "common/cost/code.h"
#include "common/cost/findings.h"

extern const dperf_option dperf_build_options[];
extern const dperf_option dperf_answer_options[];

/* All zero is empty. */
typedef struct {
    dperf_strings flags;     /* of the compiler */
    dperf_strings for_lower; /* parameters and conditions, as dperf-lower takes them */
    dperf_strings hints;     /* that the estimate rests on */
    dperf_answers answers;
    size_t given_iterations; /* the others come from pragmas */
} dperf_estimate_settings;

/* Returns an exit status, having printed any error. */
int dperf_estimate_settings_read(const dperf_arguments *arguments, dperf_estimate_settings *settings);
/* Adds what the source's own pragmas and macros have settled. */
void dperf_estimate_settings_complete(dperf_estimate_settings *settings, const dperf_model_code *code);
/* Fails on an option that named nothing in the program. `parameters` are those that it has. */
bool dperf_estimate_settings_check(const dperf_estimate_settings *settings, const dperf_answer_list *parameters,
                                   dperf_error *error);
void dperf_estimate_settings_free(dperf_estimate_settings *settings);

#endif

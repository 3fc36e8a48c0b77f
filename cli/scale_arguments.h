/* A program's arguments with formulas of the rank count in braces, as in --size={1000*sqrt(ranks)}. */
#ifndef DPERF_CLI_SCALE_ARGUMENTS_H
#define DPERF_CLI_SCALE_ARGUMENTS_H

#include "common/base/memory.h"

#include <stdint.h>

typedef struct {
    dperf_strings words;
    dperf_strings parameters; /* NAME=VALUE for each formula */
} dperf_filled_command;

/* Values are rounded to whole numbers. Braces without the word `ranks` stay as they are. Free the result either way. */
bool dperf_fill_command(char *const *command, uint32_t ranks, dperf_filled_command *filled, dperf_error *error);
void dperf_filled_command_free(dperf_filled_command *filled);

#endif

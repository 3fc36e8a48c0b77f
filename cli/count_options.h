/* Options that take lists of counts, such as 1,4,16 or 8..1024. */
#ifndef DPERF_CLI_COUNT_OPTIONS_H
#define DPERF_CLI_COUNT_OPTIONS_H

#include "cli/command.h"
#include "predictor/studies/speedup.h"

/* Adds those of each time that the option was given: rising, and each once. Prints a usage error for a bad list. */
bool dperf_option_counts(const dperf_arguments *arguments, const char *name, uint32_t most, dperf_rank_counts *counts);

#endif

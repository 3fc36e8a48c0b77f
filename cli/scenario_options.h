/* The options that choose and change a platform, for every command that predicts. */
#ifndef DPERF_CLI_SCENARIO_OPTIONS_H
#define DPERF_CLI_SCENARIO_OPTIONS_H

#include "cli/command.h"
#include "predictor/platform/scenario.h"

extern const dperf_option dperf_scenario_options[];

/* Prints a usage error and returns false for a bad option. Free the scenario in either case. */
bool dperf_read_scenario(const dperf_arguments *arguments, dperf_scenario *scenario);
/* The same but for --nodes and --threads, for a command that takes lists of those. */
bool dperf_read_scenario_without_layout(const dperf_arguments *arguments, dperf_scenario *scenario);

#endif

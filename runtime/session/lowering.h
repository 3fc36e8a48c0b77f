/* The part of model mode that comes before the run, and the way to dperf-lower. */
#ifndef DPERF_RUNTIME_SESSION_LOWERING_H
#define DPERF_RUNTIME_SESSION_LOWERING_H

#include "instrumenter/safety/program/program.h"

/* Runs dperf-lower with these words after the output's path. */
bool dperf_lower_program(const char *output, const dperf_strings *words, dperf_error *error);

/* Leaves the program's code and this machine's costs in `run_folder`, for the runtime. */
bool dperf_prepare_model(const dperf_program *program, const char *run_folder, dperf_error *error);

#endif

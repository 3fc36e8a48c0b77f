/* What a function does with one of its values. Some library calls need less caution where that is little. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_USES_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_USES_H

#include "instrumenter/safety/program/program.h"

/* Whether it is only ever the address of a load. */
bool dperf_is_only_loaded(const dperf_code *code, uint32_t value);

/* Whether it goes, through arithmetic, only to the seeds of random numbers and to the terminal. */
bool dperf_is_only_seed(const dperf_program *program, const dperf_code *code, uint32_t value);

#endif

/* Bounds what the parts of a program that have no summary can do, from the dynamic symbols of its files. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_UNSEEN_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_UNSEEN_H

#include "instrumenter/safety/program/program.h"

/* Sets `unseen_effects` and `used_by_unseen_code`, in the program and its globals. */
void dperf_mark_unseen_code(dperf_program *program);

#endif

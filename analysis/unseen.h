/* Bounds what the parts of a program that have no summary can do, from the dynamic symbols of its files. */
#ifndef DPERF_ANALYSIS_UNSEEN_H
#define DPERF_ANALYSIS_UNSEEN_H

#include "analysis/program.h"

/* Sets `unseen_effects` and `used_by_unseen_code`, in the program and its globals. */
void dperf_mark_unseen_code(dperf_program *program);

#endif

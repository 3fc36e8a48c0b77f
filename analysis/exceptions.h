/* Whether a program can end well after an exception. If not, a throw is a failure like abort. */
#ifndef DPERF_ANALYSIS_EXCEPTIONS_H
#define DPERF_ANALYSIS_EXCEPTIONS_H

#include "analysis/program.h"

bool dperf_may_survive_exceptions(const dperf_program *program);

#endif

/* Whether a program can end well after an exception. If not, a throw is a failure like abort. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_EXCEPTIONS_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_EXCEPTIONS_H

#include "instrumenter/safety/program/program.h"

bool dperf_may_survive_exceptions(const dperf_program *program);

#endif

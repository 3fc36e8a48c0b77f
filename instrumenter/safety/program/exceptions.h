/* Where a program can end well after an exception. Elsewhere a throw is a failure like abort. */
#ifndef DPERF_INSTRUMENTER_SAFETY_PROGRAM_EXCEPTIONS_H
#define DPERF_INSTRUMENTER_SAFETY_PROGRAM_EXCEPTIONS_H

#include "instrumenter/safety/program/program.h"

/* Sets `catches_exceptions`, and each function's `catches` and `may_be_caught`. */
void dperf_find_catches(dperf_program *program);

#endif

/* From one source file to an object file with rewritten loops and a summary. */
#ifndef DPERF_INSTRUMENTER_DRIVER_INSTRUMENT_H
#define DPERF_INSTRUMENTER_DRIVER_INSTRUMENT_H

#include "instrumenter/compiler/job.h"

/* Analyses and rewrites the source, in a process of its own. What went wrong is kept for dperf_compile. */
void dperf_prepare(const dperf_compile_job *job);

/* Compiles the rewritten source; or if there is none or that fails, the source as it is, with the reason. */
bool dperf_compile(const dperf_compile_job *job, const char *object);

/* fortran.c: the same for Fortran, which needs nothing prepared. The user's own command must have made its modules. */
bool dperf_compile_fortran(const dperf_compile_job *job, const char *object);

/* Prints the rewritten source to stdout. */
bool dperf_show(const dperf_compile_job *job, dperf_error *error);

#endif

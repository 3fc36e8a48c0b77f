/* The two ways to a program's code. Each links what it finds into `program`. */
#ifndef DPERF_INSTRUMENTER_LOWER_COST_SOURCES_H
#define DPERF_INSTRUMENTER_LOWER_COST_SOURCES_H

#include "instrumenter/lower/cost/names.h"

/* Compiles the sources among a compiler's words, with files of its own in `scratch`. Adds their pragmas to `hints`. */
bool dperf_link_sources(LLVMModuleRef program, char *const *words, dperf_given *given, const char *scratch,
                        dperf_strings *hints, dperf_error *error);

/* Takes the code that dperf-cc left in an executable or a shared library. */
bool dperf_link_embedded(LLVMModuleRef program, const char *path, dperf_error *error);

/* Why LLVM last refused to read or link a module. */
extern dperf_error dperf_llvm_complaint;

#endif

/* The lines of source at an address, from a file's debug information. */
#ifndef DPERF_RUNTIME_SMPI_SOURCE_LINES_H
#define DPERF_RUNTIME_SMPI_SOURCE_LINES_H

#include "common/base/memory.h"

#include <stdint.h>

typedef struct {
    const char *file; /* lasts as long as the process */
    uint32_t line;
} dperf_source_line;

typedef DPERF_ARRAY(dperf_source_line) dperf_source_lines;

/* Adds the call of each function that was inlined at `offset`, outermost first, and then the line itself. False where
 * the file does not tell. */
bool dperf_add_source_lines(const char *path, uintptr_t offset, dperf_source_lines *lines);

#endif

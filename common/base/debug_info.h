/* From a return address in a module to source lines, with libdw where the build has it. */
#ifndef DPERF_COMMON_BASE_DEBUG_INFO_H
#define DPERF_COMMON_BASE_DEBUG_INFO_H

#include "common/base/bytes.h"

/* The strings live as long as the module is open. */
typedef struct {
    const char *file; /* NULL without debug information */
    uint32_t line;
    const char *function; /* or NULL */
} dperf_source_frame;

typedef DPERF_ARRAY(dperf_source_frame) dperf_source_frames;

typedef struct dperf_debug_info dperf_debug_info;

/* Fails when the module cannot be read, or `build`, a hash of its build ID, is not 0 and no longer the file's. */
dperf_debug_info *dperf_debug_info_open(const char *path, uint64_t build, dperf_error *error);
void dperf_debug_info_close(dperf_debug_info *module);

/* Adds the frame of the call that returns to `offset`, and then those that it was inlined into. */
void dperf_debug_info_frames(dperf_debug_info *module, uint64_t offset, dperf_source_frames *frames);

#endif

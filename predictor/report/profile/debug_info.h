/* From a return address in a module to source lines, with libdw where the build has it. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_DEBUG_INFO_H
#define DPERF_PREDICTOR_REPORT_PROFILE_DEBUG_INFO_H

#include "common/trace/store/metadata.h"

/* The strings live as long as the module is open. */
typedef struct {
    const char *file; /* NULL without debug information */
    uint32_t line;
    const char *function; /* or NULL */
} dperf_source_frame;

typedef DPERF_ARRAY(dperf_source_frame) dperf_source_frames;

typedef struct dperf_debug_info dperf_debug_info;

/* Fails when the site's module cannot be read, or is no longer the file that ran. */
dperf_debug_info *dperf_debug_info_open(const dperf_site *site, dperf_error *error);
void dperf_debug_info_close(dperf_debug_info *module);

/* Adds the frame of the call that returns to `offset`, and then those that it was inlined into. */
void dperf_debug_info_frames(dperf_debug_info *module, uint64_t offset, dperf_source_frames *frames);

#endif

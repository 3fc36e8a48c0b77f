/* Writes a flat text again with its loops and conditions changed. */
#ifndef DPERF_INSTRUMENTER_C_REWRITE_H
#define DPERF_INSTRUMENTER_C_REWRITE_H

#include "instrumenter/c/survey.h"

/* For the analysis: each iteration of a rewritten loop runs only if a marker says so. */
void dperf_write_marked(const dperf_flat_text *flat, const dperf_survey *survey, const dperf_file_summary *summary,
                        bool is_cxx, dperf_bytes *output);

/* For the user's compiler. The summary has the ids of the survey's loops and conditions. */
void dperf_write_rewritten(const dperf_flat_text *flat, const dperf_survey *survey, const dperf_file_summary *summary,
                           bool is_cxx, dperf_bytes *output);

/* Assembly that puts an encoded summary in the object file, in a form that survives archives, LTO and the removal of
 * unused sections. Only assemblers since 2021 know the flag that `retain` asks for. */
void dperf_write_section(const char *name, const dperf_bytes *encoded, bool retain, dperf_bytes *output);

#endif

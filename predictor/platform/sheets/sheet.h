/* Machine sheets: what a quote or a data sheet states, in YAML, made into a SimGrid platform. */
#ifndef DPERF_PREDICTOR_PLATFORM_SHEETS_SHEET_H
#define DPERF_PREDICTOR_PLATFORM_SHEETS_SHEET_H

#include "predictor/platform/xml.h"

/* By its name, or else by not starting as XML does. */
bool dperf_is_sheet(const char *path);

/* `nodes` is how many the platform needs at most, for a sheet that does not say how many it has. */
xmlDoc *dperf_sheet_read(const char *path, uint32_t nodes, dperf_error *error);

/* Checks a sheet, and writes it with the figures of its benchmarks in their place. */
bool dperf_sheet_show(const char *path, dperf_bytes *text, dperf_error *error);

#endif

/* The figures of a sheet, from what the OSU benchmarks, the Intel MPI Benchmarks and STREAM print. */
#ifndef DPERF_PREDICTOR_PLATFORM_SHEETS_BENCHMARKS_H
#define DPERF_PREDICTOR_PLATFORM_SHEETS_BENCHMARKS_H

#include "predictor/platform/sheets/sheet_keys.h"

/* Reads the sheet's `benchmarks`, and fills in the keys that it leaves out. */
bool dperf_fill_from_benchmarks(dperf_sheet *sheet, dperf_error *error);

#endif

/* Reading the traces of other tools. Each format has its files in import/. */
#ifndef DPERF_COMMON_TRACE_IMPORT_IMPORT_H
#define DPERF_COMMON_TRACE_IMPORT_IMPORT_H

#include "common/base/bytes.h"
#include "common/trace/export/export.h"

#include <stdio.h>

/* `stream` stands after `head`, the file's first bytes, so that a pipe can be read too. */
dperf_trace *dperf_import(const char *path, const dperf_bytes *head, FILE *stream, const dperf_read_options *options,
                          dperf_error *error);
/* Reads a folder by its index.txt. */
dperf_trace *dperf_import_folder(const char *path, const dperf_read_options *options, dperf_error *error);

/* A regular file of Paje or of pj_dump converts straight to Paraver, with all of its states and times. */
bool dperf_is_paje_file(const char *path);
bool dperf_paje_to_paraver(const char *path, const dperf_export_options *options, dperf_strings *notes,
                           dperf_error *error);

#endif

/* Whole files, output that is never left half written, and scratch folders. */
#ifndef DPERF_COMMON_BASE_FILES_H
#define DPERF_COMMON_BASE_FILES_H

#include "common/base/bytes.h"

#include <stdio.h>

/* Appends the file to `content`. Refuses one of more than `limit` bytes. */
bool dperf_read_file(const char *path, size_t limit, dperf_bytes *content, dperf_error *error);

/* A file that is written under a temporary name beside its place, and renamed when it is whole. */
typedef struct {
    FILE *stream;
    char *path;
    char *temporary; /* NULL for a device or a pipe, which is written directly */
} dperf_output;

/* Refuses an existing file unless `replace` is set, with a message that names --force. */
bool dperf_output_open(dperf_output *output, const char *path, bool replace, dperf_error *error);
/* Each of these releases the output. */
bool dperf_output_commit(dperf_output *output, dperf_error *error);
void dperf_output_discard(dperf_output *output);

/* Finds out before some long work whether its output will open, and leaves nothing behind. */
bool dperf_can_write(const char *path, bool replace, dperf_error *error);

/* Writes or replaces a whole file through a dperf_output. */
bool dperf_write_file(const char *path, const void *data, size_t size, dperf_error *error);

/* $TMPDIR, or else /tmp. */
const char *dperf_temporary_folder(void);

/* Makes a private folder in `parent`, or in $TMPDIR when that is NULL, and returns its absolute path. */
char *dperf_make_scratch(const char *parent, dperf_error *error);
/* Removes a scratch folder with all it holds, and frees `path`. NULL is allowed. */
void dperf_remove_scratch(char *path);

#endif

/* A source file without macros, in a form that both Clang and the user's compiler can read.
 *
 * Clang must analyse the very program that the user's compiler builds, but cannot parse that compiler's expansion of
 * the system headers. So the user's own code is taken as their compiler preprocessed it, and only the system headers
 * are preprocessed again, by Clang. In the flat text each of those stands between two comments, by which the compiler's
 * own expansion is put back after the rewrite. */
#ifndef DPERF_INSTRUMENTER_C_FLAT_TEXT_H
#define DPERF_INSTRUMENTER_C_FLAT_TEXT_H

#include "instrumenter/safety/summary/summary.h"

typedef struct {
    char *spelling; /* in quotes, as line markers have it */
    char *path;     /* absolute */
    bool is_users;  /* rather than the system's or MPI's */
} dperf_flat_file;

typedef struct {
    uint32_t offset;
    uint32_t file; /* DPERF_NONE in a system header */
    uint32_t line;
} dperf_flat_line;

typedef struct {
    dperf_bytes text;
    DPERF_ARRAY(dperf_flat_file) files;
    DPERF_ARRAY(dperf_flat_line) lines;
    dperf_strings pieces;  /* the user's code between system headers */
    dperf_strings headers; /* the compiler's expansion of each of those */
    dperf_bytes skeleton;  /* the user's macros and system includes alone, for Clang to preprocess */
    dperf_strings folders; /* in which the compiler found those */
    /* What the compiler's own macros tell of it. */
    bool inlines;
    bool has_openmp;
    bool is_strict;        /* as under -std=c11, rather than gnu11 */
    unsigned long edition; /* of the language, as in 201112; 0 for C89 */
    /* And its flags, as the caller sets them. */
    bool optimises_at_link;
    bool reorders_nests;
} dperf_flat_text;

/* Takes apart the output of `cc -E -dD -dI`. The flat text lasts until the process ends. */
void dperf_flat_split(dperf_flat_text *flat, char *preprocessed);
/* Builds the text from Clang's expansion of the skeleton. */
bool dperf_flat_join(dperf_flat_text *flat, char *expanded, dperf_error *error);
/* Appends a rewritten flat text with the compiler's own system headers. */
void dperf_flat_restore(const dperf_flat_text *flat, const char *rewritten, dperf_bytes *output);

const dperf_flat_line *dperf_flat_line_at(const dperf_flat_text *flat, uint32_t offset);
bool dperf_flat_is_users(const dperf_flat_text *flat, uint32_t offset);
/* The absolute path of one of the user's files, from any name for it; NULL for other files. */
const char *dperf_flat_user_path(const dperf_flat_text *flat, const char *name);

#endif

/* Reading a Paje trace, or the rows that pj_dump makes of one. Its states and links are held in memory. */
#ifndef DPERF_COMMON_TRACE_IMPORT_PAJE_H
#define DPERF_COMMON_TRACE_IMPORT_PAJE_H

#include "common/base/hash.h"
#include "common/base/lines.h"
#include "common/trace/export/export.h"
#include "common/trace/import/builder.h"

enum {
    DPERF_MAX_PAJE_DEPTH = 256
};

/* Things of one kind, which lines name by an alias or by their name. */
typedef struct {
    dperf_strings names;
    dperf_map index;
} dperf_paje_names;

typedef struct {
    uint32_t container;
    uint32_t value;
    uint32_t depth;
    uint32_t order; /* in the file */
    uint64_t begin;
    uint64_t end;
} dperf_paje_state;

typedef struct {
    uint32_t from; /* containers */
    uint32_t to;
    int32_t tag;
    uint64_t begin;
    uint64_t end;
    uint64_t bytes;
} dperf_paje_link;

typedef struct {
    dperf_lines lines;
    dperf_paje_names containers;
    dperf_paje_names values;
    DPERF_ARRAY(dperf_paje_state) states;
    DPERF_ARRAY(dperf_paje_link) links;
    uint64_t end;
    uint64_t dropped; /* events and variables */
    uint64_t open_links;
    bool has_sizes;
} dperf_paje;

/* Whether a file's first line is of either form. */
bool dperf_is_paje(const char *line);

/* Free the result also after a failure. */
bool dperf_paje_load(dperf_paje *paje, const dperf_source *source, dperf_error *error);
void dperf_paje_free(dperf_paje *paje);

/* For the readers of the two forms, which start at `line` and report failures through paje->lines. */
void dperf_paje_read_events(dperf_paje *paje, char *line);
uint32_t dperf_paje_intern(dperf_paje_names *names, const char *name);
uint64_t dperf_paje_time(dperf_paje *paje, const char *seconds);
/* SMPI's keys are FROM_TO_TAG_NUMBER. Others give 0. */
int32_t dperf_paje_tag(const char *key);

dperf_trace *dperf_read_paje(const dperf_source *source, dperf_error *error);
/* Keeps every state and time, which a trace of MPI calls would not. */
bool dperf_convert_paje(const dperf_source *source, const dperf_export_options *options, dperf_strings *notes,
                        dperf_error *error);

#endif

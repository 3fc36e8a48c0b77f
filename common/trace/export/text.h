/* dperf's own text: all that a trace holds, a line for each compute and each call. docs/other-formats.md has its
 * grammar. */
#ifndef DPERF_COMMON_TRACE_EXPORT_TEXT_H
#define DPERF_COMMON_TRACE_EXPORT_TEXT_H

#include "common/trace/export/export.h"

#define DPERF_TEXT_SIGNATURE "dperf-text"

enum {
    DPERF_TEXT_VERSION = 1
};

typedef enum {
    DPERF_TEXT_UNSIGNED,
    DPERF_TEXT_SIGNED,
    DPERF_TEXT_RANK,
    DPERF_TEXT_SIZE
} dperf_text_type;

/* A number in a step, which is written as KEY=VALUE where it differs from that of dperf_text_blank_step. */
typedef struct {
    const char *key;
    dperf_text_type type;
    size_t offset;
} dperf_text_field;

/* Ended by a NULL key. */
extern const dperf_text_field dperf_text_fields[];
/* By bit, ended by NULL. */
extern const char *const dperf_text_flags[];

dperf_step dperf_text_blank_step(dperf_call call);
/* The side whose partner and bytes follow the call's name without keys, or NULL. */
dperf_side *dperf_text_main_side(dperf_event *event);

/* A call's line, without its rank and its end. */
void dperf_text_put_call(FILE *stream, dperf_step step);

bool dperf_export_text(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error);

#endif

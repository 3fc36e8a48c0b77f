/* Writing a Paraver trace, with its .pcf and .row. */
#ifndef DPERF_COMMON_TRACE_EXPORT_PARAVER_EXPORT_H
#define DPERF_COMMON_TRACE_EXPORT_PARAVER_EXPORT_H

#include "common/trace/export/canvas.h"
#include "common/trace/export/export.h"

enum {
    DPERF_FIRST_NAMED_STATE = 100
};

typedef struct {
    dperf_canvas canvas;
    uint32_t *node_of; /* for each rank, from 0 */
    uint32_t *cpu_of;
    dperf_strings node_names;
    DPERF_ARRAY(uint32_t) node_sizes;
    dperf_strings rank_names;  /* or empty */
    dperf_strings state_names; /* from DPERF_FIRST_NAMED_STATE on */
    dperf_strings cpu_models;
    bool has_own_events;
    bool is_used[DPERF_CALL_COUNT];
} dperf_paraver_writer;

/* `hosts` has a name for each rank. Ranks with one name share a node. */
dperf_paraver_writer dperf_paraver_new(const dperf_strings *hosts);
void dperf_paraver_free(dperf_paraver_writer *writer);

/* Once all is drawn: the .prv alone, or all three files. */
bool dperf_paraver_print(dperf_paraver_writer *writer, FILE *stream, dperf_error *error);
bool dperf_paraver_save(dperf_paraver_writer *writer, const dperf_export_options *options, dperf_error *error);

bool dperf_export_paraver(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                          dperf_error *error);

#endif

/* A run as a picture of states, calls and messages. A format's pen turns each into lines, which come out sorted by
 * time. Times are nanoseconds. */
#ifndef DPERF_COMMON_TRACE_EXPORT_CANVAS_H
#define DPERF_COMMON_TRACE_EXPORT_CANVAS_H

#include "common/base/memory.h"
#include "common/base/sorter.h"
#include "common/trace/events/event.h"
#include "common/trace/export/message.h"

#include <stdio.h>

typedef struct {
    uint32_t rank;
    uint64_t begin;
    uint64_t end;
} dperf_drawn_stretch;

typedef struct {
    dperf_drawn_stretch stretch;
    dperf_call call;
    bool is_collective; /* and the rest is known, as Extrae counts it */
    bool is_root;
    uint32_t comm; /* 1 + index in the canvas's communicators, or 0 for one that it cannot show */
    uint64_t sent;
    uint64_t received;
    uint32_t rank_in_comm;
    const dperf_step *step; /* NULL where the run is no trace of dperf's */
} dperf_drawn_call;

typedef struct dperf_canvas dperf_canvas;

typedef struct {
    /* Outside calls. `state` is one of Extrae's. */
    void (*state)(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state);
    void (*call)(dperf_canvas *canvas, const dperf_drawn_call *call);
    void (*message)(dperf_canvas *canvas, const dperf_message *message);
    bool needs_every_comm; /* and not only those of collectives */
} dperf_pen;

typedef DPERF_ARRAY(int32_t) dperf_members;

struct dperf_canvas {
    const dperf_pen *pen;
    uint32_t ranks;
    uint64_t end; /* of all that was drawn */
    uint64_t messages;
    DPERF_ARRAY(dperf_members) comms; /* the first is the world */
    dperf_sorter *lines;
};

dperf_canvas dperf_canvas_new(const dperf_pen *pen, uint32_t ranks);
void dperf_canvas_free(dperf_canvas *canvas);

void dperf_draw_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state);
void dperf_draw_call(dperf_canvas *canvas, const dperf_drawn_call *call);
void dperf_draw_message(dperf_canvas *canvas, const dperf_message *message);
/* Gives its number. */
uint32_t dperf_declare_comm(dperf_canvas *canvas, const int32_t *members, uint32_t count);

/* For pens. Lines of one time keep their order. */
void dperf_canvas_line(dperf_canvas *canvas, uint64_t time, const char *format, ...) DPERF_PRINTF(3);
bool dperf_canvas_print(dperf_canvas *canvas, FILE *stream, dperf_error *error);

#endif

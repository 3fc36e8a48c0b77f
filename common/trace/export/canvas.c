#include "common/trace/export/canvas.h"

#include <stdarg.h>

dperf_canvas dperf_canvas_new(const dperf_pen *pen, uint32_t ranks)
{
    dperf_canvas canvas = {.pen = pen, .ranks = ranks, .lines = dperf_sorter_new(DPERF_USUAL_BATCH)};
    DPERF_PUSH(canvas.comms, {0});
    for (uint32_t rank = 0; rank < ranks; rank++) {
        DPERF_PUSH(canvas.comms.items[0], (int32_t)rank);
    }
    return canvas;
}

void dperf_canvas_free(dperf_canvas *canvas)
{
    DPERF_EACH (comm, canvas->comms) {
        free(comm->items);
    }
    free(canvas->comms.items);
    dperf_sorter_free(canvas->lines);
}

static void extend(dperf_canvas *canvas, uint64_t time)
{
    canvas->end = time > canvas->end ? time : canvas->end;
}

void dperf_draw_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state)
{
    if (stretch.begin < stretch.end) {
        extend(canvas, stretch.end);
        canvas->pen->state(canvas, stretch, state);
    }
}

void dperf_draw_call(dperf_canvas *canvas, const dperf_drawn_call *call)
{
    extend(canvas, call->stretch.end);
    canvas->pen->call(canvas, call);
}

void dperf_draw_message(dperf_canvas *canvas, const dperf_message *message)
{
    extend(canvas, message->left);
    extend(canvas, message->received);
    canvas->messages++;
    canvas->pen->message(canvas, message);
}

uint32_t dperf_declare_comm(dperf_canvas *canvas, const int32_t *members, uint32_t count)
{
    dperf_members comm = {0};
    for (uint32_t i = 0; i < count; i++) {
        DPERF_PUSH(comm, members[i]);
    }
    DPERF_PUSH(canvas->comms, comm);
    return (uint32_t)canvas->comms.count;
}

void dperf_canvas_line(dperf_canvas *canvas, uint64_t time, const char *format, ...)
{
    char line[DPERF_MAX_SORTED_BYTES];
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    dperf_sorter_add(canvas->lines, time, 0, line, length < sizeof line ? length : sizeof line - 1);
}

bool dperf_canvas_print(dperf_canvas *canvas, FILE *stream, dperf_error *error)
{
    for (const dperf_sorted *line; !ferror(stream) && (line = dperf_sorter_next(canvas->lines));) {
        fwrite_unlocked(line->data, 1, line->size, stream);
        fputc_unlocked('\n', stream);
    }
    return dperf_sorter_check(canvas->lines, error);
}

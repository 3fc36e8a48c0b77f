#include "common/trace/export/paje_export.h"

#include "common/base/files.h"
#include "common/trace/export/follower.h"

#include <inttypes.h>

#define SECONDS "%" PRIu64 ".%09" PRIu64
#define SECONDS_OF(ns) (ns) / 1000000000, (ns) % 1000000000
#define INTERVAL SECONDS ", " SECONDS ", " SECONDS
#define INTERVAL_OF(begin, end) SECONDS_OF(begin), SECONDS_OF(end), SECONDS_OF((end) - (begin))
#define KEY "%u_%u_%d_%" PRIu64
#define KEY_OF(canvas, message) (message)->from, (message)->to, (message)->tag, (canvas)->messages

typedef enum {
    CONTAINER_TYPE,
    STATE_TYPE,
    LINK_TYPE,
    CREATE,
    DESTROY,
    PUSH,
    POP,
    START_LINK,
    END_LINK,
    EVENT_KINDS
} event_kind;

static const struct {
    const char *name;
    const char *fields[8];
} definitions[EVENT_KINDS] = {
    {"DefineContainerType", {"Type string", "Name string"}},
    {"DefineStateType", {"Type string", "Name string"}},
    {"DefineLinkType", {"Type string", "StartContainerType string", "EndContainerType string", "Name string"}},
    {"CreateContainer", {"Time date", "Type string", "Container string", "Name string"}},
    {"DestroyContainer", {"Time date", "Type string", "Name string"}},
    {"PushState", {"Time date", "Type string", "Container string", "Value string"}},
    {"PopState", {"Time date", "Type string", "Container string"}},
    {"StartLink",
     {"Time date", "Type string", "Container string", "Value string", "StartContainer string", "Key string",
      "Size double"}},
    {"EndLink", {"Time date", "Type string", "Container string", "Value string", "EndContainer string", "Key string"}},
};

static const char computing[] = "computing";

static void put_paje_named(dperf_canvas *canvas, dperf_drawn_stretch stretch, const char *name)
{
    dperf_canvas_line(canvas, stretch.begin, "%d " SECONDS " MPI_STATE rank-%u %s", PUSH, SECONDS_OF(stretch.begin),
                      stretch.rank, name);
    dperf_canvas_line(canvas, stretch.end, "%d " SECONDS " MPI_STATE rank-%u", POP, SECONDS_OF(stretch.end),
                      stretch.rank);
}

static void put_paje_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state)
{
    (void)state;
    put_paje_named(canvas, stretch, computing);
}

static void put_paje_call(dperf_canvas *canvas, const dperf_drawn_call *call)
{
    put_paje_named(canvas, call->stretch, dperf_call_name(call->call));
}

static void put_paje_message(dperf_canvas *canvas, const dperf_message *message)
{
    dperf_canvas_line(canvas, message->sent, "%d " SECONDS " MPI_LINK 0 PTP rank-%u " KEY " %" PRIu64, START_LINK,
                      SECONDS_OF(message->sent), message->from, KEY_OF(canvas, message), message->bytes);
    dperf_canvas_line(canvas, message->received, "%d " SECONDS " MPI_LINK 0 PTP rank-%u " KEY, END_LINK,
                      SECONDS_OF(message->received), message->to, KEY_OF(canvas, message));
}

static void start_paje(dperf_canvas *canvas, FILE *stream)
{
    for (event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        fprintf(stream, "%%EventDef Paje%s %d\n", definitions[kind].name, kind);
        for (const char *const *field = definitions[kind].fields; *field; field++) {
            fprintf(stream, "%% %s\n", *field);
        }
        fputs("%EndEventDef\n", stream);
    }
    fprintf(stream, "%d 0 MPI\n%d MPI MPI_STATE\n%d 0 MPI MPI MPI_LINK\n", CONTAINER_TYPE, STATE_TYPE, LINK_TYPE);
    for (uint32_t rank = 0; rank < canvas->ranks; rank++) {
        fprintf(stream, "%d 0 MPI 0 rank-%u\n", CREATE, rank);
        dperf_canvas_line(canvas, canvas->end, "%d " SECONDS " MPI rank-%u", DESTROY, SECONDS_OF(canvas->end), rank);
    }
}

static void put_csv_named(dperf_canvas *canvas, dperf_drawn_stretch stretch, const char *name)
{
    dperf_canvas_line(canvas, stretch.begin, "State, rank-%u, MPI_STATE, " INTERVAL ", 0, %s", stretch.rank,
                      INTERVAL_OF(stretch.begin, stretch.end), name);
}

static void put_csv_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state)
{
    (void)state;
    put_csv_named(canvas, stretch, computing);
}

static void put_csv_call(dperf_canvas *canvas, const dperf_drawn_call *call)
{
    put_csv_named(canvas, call->stretch, dperf_call_name(call->call));
}

static void put_csv_message(dperf_canvas *canvas, const dperf_message *message)
{
    dperf_canvas_line(canvas, message->sent, "Link, 0, MPI_LINK, " INTERVAL ", PTP, rank-%u, rank-%u, " KEY,
                      INTERVAL_OF(message->sent, message->received), message->from, message->to,
                      KEY_OF(canvas, message));
}

typedef struct {
    dperf_pen pen;
    void (*start)(dperf_canvas *canvas, FILE *stream); /* or NULL */
} layout;

static bool write_run(const layout *format, const dperf_trace *trace, const dperf_export_options *options,
                      dperf_strings *notes, dperf_error *error)
{
    dperf_output output;
    if (!dperf_output_open(&output, options->path, options->replace, error)) {
        return false;
    }
    dperf_canvas canvas = dperf_canvas_new(&format->pen, dperf_trace_run(trace)->ranks);
    bool written = dperf_draw_run(trace, options, &canvas, notes, error);
    if (written && format->start) {
        format->start(&canvas, output.stream);
    }
    written = written && dperf_canvas_print(&canvas, output.stream, error);
    dperf_canvas_free(&canvas);
    if (!written) {
        dperf_output_discard(&output);
    }
    return written && dperf_output_commit(&output, error);
}

bool dperf_export_paje(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error)
{
    static const layout paje = {{put_paje_state, put_paje_call, put_paje_message, false}, start_paje};
    return write_run(&paje, trace, options, notes, error);
}

bool dperf_export_csv(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                      dperf_error *error)
{
    static const layout csv = {{put_csv_state, put_csv_call, put_csv_message, false}, NULL};
    return write_run(&csv, trace, options, notes, error);
}

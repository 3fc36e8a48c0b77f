#include "common/trace/export/paraver_export.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/trace/export/extrae.h"
#include "common/trace/export/follower.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define THREAD "%u:1:%u:1"
#define THREAD_OF(canvas, rank) ((dperf_paraver_writer *)(canvas))->cpu_of[rank] + 1, (rank) + 1

static const struct {
    const char *name;
    const char *colour;
} states[DPERF_STATE_COUNT] = {
    {"Idle", "117,195,255"},
    {"Running", "0,0,255"},
    {"Not created", "255,255,255"},
    {"Waiting a message", "255,0,0"},
    {"Blocking Send", "255,0,174"},
    {"Synchronization", "179,0,0"},
    {"Test/Probe", "0,255,0"},
    {"Scheduling and Fork/Join", "255,255,0"},
    {"Wait/WaitAll", "235,0,0"},
    {"Blocked", "0,162,0"},
    {"Immediate Send", "255,0,255"},
    {"Immediate Receive", "100,100,177"},
    {"I/O", "172,174,41"},
    {"Group Communication", "255,144,26"},
    {"Tracing Disabled", "2,255,177"},
    {"Others", "192,224,0"},
    {"Send Receive", "66,66,66"},
};

static void put_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state)
{
    dperf_canvas_line(canvas, stretch.begin, "1:" THREAD ":%" PRIu64 ":%" PRIu64 ":%u", THREAD_OF(canvas, stretch.rank),
                      stretch.begin, stretch.end, state);
}

static void put_event(dperf_canvas *canvas, uint32_t rank, uint64_t time, uint32_t type, uint64_t value,
                      const char *more)
{
    dperf_canvas_line(canvas, time, "2:" THREAD ":%" PRIu64 ":%u:%" PRIu64 "%s", THREAD_OF(canvas, rank), time, type,
                      value, more);
}

static void put_call(dperf_canvas *canvas, const dperf_drawn_call *drawn)
{
    char more[128] = "";
    if (drawn->is_collective) {
        const int length =
            snprintf(more, sizeof more, ":%d:%" PRIu64 ":%d:%" PRIu64 ":%d:%u", DPERF_EVENT_SENT, drawn->sent,
                     DPERF_EVENT_RECEIVED, drawn->received, DPERF_EVENT_COMMUNICATOR, drawn->comm);
        if (drawn->is_root) {
            snprintf(more + length, sizeof more - (size_t)length, ":%d:1", DPERF_EVENT_IS_ROOT);
        }
    }
    const dperf_drawn_stretch stretch = drawn->stretch;
    const uint32_t type = dperf_extrae_type(drawn->call);
    ((dperf_paraver_writer *)canvas)->is_used[drawn->call] = true;
    dperf_draw_state(canvas, stretch, dperf_extrae_state(drawn->call));
    put_event(canvas, stretch.rank, stretch.begin, type, dperf_extrae_value(drawn->call), more);
    put_event(canvas, stretch.rank, stretch.end, type, 0, "");
}

static void put_message(dperf_canvas *canvas, const dperf_message *message)
{
    dperf_canvas_line(canvas, message->sent,
                      "3:" THREAD ":%" PRIu64 ":%" PRIu64 ":" THREAD ":%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%d",
                      THREAD_OF(canvas, message->from), message->sent, message->left, THREAD_OF(canvas, message->to),
                      message->posted, message->received, message->bytes, message->tag);
}

/* The number of the name in the list, from 0, after adding it if it is new. */
static uint32_t intern_name(dperf_strings *names, dperf_map *numbers, const char *name)
{
    const uint32_t number = dperf_map_intern(numbers, dperf_hash_string(name), (uint32_t)names->count);
    if (number == names->count) {
        dperf_strings_add(names, name);
    }
    return number;
}

dperf_paraver_writer dperf_paraver_new(const dperf_strings *hosts)
{
    static const dperf_pen pen = {put_state, put_call, put_message, false};
    const uint32_t ranks = (uint32_t)hosts->count;
    dperf_paraver_writer writer = {.canvas = dperf_canvas_new(&pen, ranks),
                                   .node_of = dperf_alloc(ranks, sizeof(uint32_t)),
                                   .cpu_of = dperf_alloc(ranks, sizeof(uint32_t))};
    dperf_map numbers = {0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        writer.node_of[rank] = intern_name(&writer.node_names, &numbers, hosts->items[rank]);
        if (writer.node_of[rank] == writer.node_sizes.count) {
            DPERF_PUSH(writer.node_sizes, 0);
        }
        writer.cpu_of[rank] = writer.node_sizes.items[writer.node_of[rank]]++;
    }
    uint32_t *const first_cpu = dperf_alloc(writer.node_sizes.count + 1, sizeof *first_cpu);
    for (size_t node = 0; node < writer.node_sizes.count; node++) {
        first_cpu[node + 1] = first_cpu[node] + writer.node_sizes.items[node];
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        writer.cpu_of[rank] += first_cpu[writer.node_of[rank]];
    }
    free(first_cpu);
    dperf_map_free(&numbers);
    return writer;
}

void dperf_paraver_free(dperf_paraver_writer *writer)
{
    dperf_canvas_free(&writer->canvas);
    free(writer->node_of);
    free(writer->cpu_of);
    free(writer->node_sizes.items);
    dperf_strings_free(&writer->node_names);
    dperf_strings_free(&writer->rank_names);
    dperf_strings_free(&writer->state_names);
    dperf_strings_free(&writer->cpu_models);
}

bool dperf_paraver_print(dperf_paraver_writer *writer, FILE *stream, dperf_error *error)
{
    dperf_canvas *const canvas = &writer->canvas;
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%d/%m/%Y at %H:%M", localtime_r(&(time_t){time(NULL)}, &now));
    fprintf(stream, "#Paraver (%s):%" PRIu64 "_ns:%zu", date, canvas->end, writer->node_sizes.count);
    for (size_t node = 0; node < writer->node_sizes.count; node++) {
        fprintf(stream, "%c%u", node ? ',' : '(', writer->node_sizes.items[node]);
    }
    fprintf(stream, "):1:%u", canvas->ranks);
    for (uint32_t rank = 0; rank < canvas->ranks; rank++) {
        fprintf(stream, "%c1:%u", rank ? ',' : '(', writer->node_of[rank] + 1);
    }
    fprintf(stream, "),%zu\n", canvas->comms.count);
    for (size_t i = 0; i < canvas->comms.count; i++) {
        fprintf(stream, "c:1:%zu:%zu", i + 1, canvas->comms.items[i].count);
        DPERF_EACH (member, canvas->comms.items[i]) {
            fprintf(stream, ":%d", *member + 1);
        }
        fputc('\n', stream);
    }
    return dperf_canvas_print(canvas, stream, error);
}

/* Ends a line with a user's text, which must not start another. */
static void put_label(FILE *stream, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)(*text ? text : "?"); *byte; byte++) {
        fputc(*byte < ' ' ? '?' : *byte, stream);
    }
    fputc('\n', stream);
}

static void put_labels(FILE *stream, const dperf_strings *names, size_t first)
{
    for (size_t i = 0; i < names->count; i++) {
        fprintf(stream, "%zu    ", first + i);
        put_label(stream, names->items[i]);
    }
}

static void print_event_types(const dperf_paraver_writer *writer, FILE *stream)
{
    static const char *const groups[] = {"Point-to-point", "Collective Comm", "Other", "One-sided", "I/O"};
    for (uint32_t group = 0; group < DPERF_COUNT(groups); group++) {
        const uint32_t type = DPERF_EVENT_POINT_TO_POINT + group;
        fprintf(stream, "\n\nEVENT_TYPE\n9    %u    MPI %s\nVALUES\n0    Outside MPI\n", type, groups[group]);
        for (dperf_call call = 0; call < DPERF_CALL_COUNT; call++) {
            if (writer->is_used[call] && dperf_extrae_type(call) == type) {
                fprintf(stream, "%u    %s\n", dperf_extrae_value(call), dperf_call_name(call));
            }
        }
    }
    static const char *const arguments[] = {"Send Size", "Recv Size", "Root", "Communicator"};
    fputs("\n\nEVENT_TYPE\n", stream);
    for (size_t i = 0; i < DPERF_COUNT(arguments); i++) {
        fprintf(stream, "1    %zu    %s in MPI Global OP\n", DPERF_EVENT_SENT + i, arguments[i]);
    }
    if (writer->has_own_events) {
        fprintf(stream,
                "\n\nEVENT_TYPE\n0    %d    Speed of the recording core (flop/s)\n"
                "0    %d    The node is no placement to predict with\n0    %d    Compute stands for flops\n",
                DPERF_EVENT_CORE_SPEED, DPERF_EVENT_UNPLACED, DPERF_EVENT_COUNTS_FLOPS);
        fprintf(stream, "\n\nEVENT_TYPE\n0    %d    Recording CPU\nVALUES\n0    Not known\n", DPERF_EVENT_CPU_MODEL);
        put_labels(stream, &writer->cpu_models, 1);
    }
}

static void print_pcf(const dperf_paraver_writer *writer, FILE *stream)
{
    fputs("DEFAULT_OPTIONS\n\nLEVEL               THREAD\nUNITS               NANOSEC\n\n\n"
          "DEFAULT_SEMANTIC\n\nTHREAD_FUNC          State As Is\n\n\nSTATES\n",
          stream);
    for (size_t state = 0; state < DPERF_STATE_COUNT; state++) {
        fprintf(stream, "%zu    %s\n", state, states[state].name);
    }
    put_labels(stream, &writer->state_names, DPERF_FIRST_NAMED_STATE);
    fputs("\n\nSTATES_COLOR\n", stream);
    for (size_t state = 0; state < DPERF_STATE_COUNT; state++) {
        fprintf(stream, "%zu    {%s}\n", state, states[state].colour);
    }
    print_event_types(writer, stream);
    fputc('\n', stream);
}

static void print_row(const dperf_paraver_writer *writer, FILE *stream)
{
    fprintf(stream, "LEVEL CPU SIZE %u\n", writer->canvas.ranks);
    for (size_t node = 0; node < writer->node_names.count; node++) {
        for (uint32_t cpu = 1; cpu <= writer->node_sizes.items[node]; cpu++) {
            fprintf(stream, "%u.", cpu);
            put_label(stream, writer->node_names.items[node]);
        }
    }
    fprintf(stream, "\nLEVEL NODE SIZE %zu\n", writer->node_names.count);
    DPERF_EACH (name, writer->node_names) {
        put_label(stream, *name);
    }
    fprintf(stream, "\nLEVEL THREAD SIZE %u\n", writer->canvas.ranks);
    for (uint32_t rank = 0; rank < writer->canvas.ranks; rank++) {
        if (writer->rank_names.count) {
            put_label(stream, writer->rank_names.items[rank]);
        } else {
            fprintf(stream, "THREAD 1.%u.1\n", rank + 1);
        }
    }
}

bool dperf_paraver_save(dperf_paraver_writer *writer, const dperf_export_options *options, dperf_error *error)
{
    static const char *const extensions[] = {".prv", ".pcf", ".row"};
    const char *const dot = strrchr(options->path, '.');
    const size_t stem = dot && strcmp(dot, ".prv") == 0 ? (size_t)(dot - options->path) : strlen(options->path);
    dperf_output outputs[DPERF_COUNT(extensions)];
    size_t opened = 0;
    bool sound = true;
    while (sound && opened < DPERF_COUNT(extensions)) {
        char *const path = dperf_format("%.*s%s", (int)stem, options->path, extensions[opened]);
        sound = dperf_output_open(&outputs[opened], path, options->replace, error);
        opened += sound;
        free(path);
    }
    if (sound) {
        sound = dperf_paraver_print(writer, outputs[0].stream, error);
        print_pcf(writer, outputs[1].stream);
        print_row(writer, outputs[2].stream);
    }
    for (size_t i = 0; i < opened; i++) {
        if (sound) {
            sound = dperf_output_commit(&outputs[i], error);
        } else {
            dperf_output_discard(&outputs[i]);
        }
    }
    return sound;
}

/* What a prediction takes from the recording besides its steps. */
static void put_own_events(dperf_paraver_writer *writer, const dperf_trace *trace)
{
    dperf_map numbers = {0};
    for (uint32_t rank = 0; rank < writer->canvas.ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        char more[96];
        snprintf(more, sizeof more, ":%d:%u:%d:%d:%d:%d", DPERF_EVENT_CPU_MODEL,
                 info->cpu_model ? 1 + intern_name(&writer->cpu_models, &numbers, info->cpu_model) : 0,
                 DPERF_EVENT_UNPLACED, !info->node, DPERF_EVENT_COUNTS_FLOPS, dperf_trace_run(trace)->counts_flops);
        put_event(&writer->canvas, rank, 0, DPERF_EVENT_CORE_SPEED,
                  info->core_flops < 0x1p62 ? (uint64_t)info->core_flops : 0, more);
    }
    writer->has_own_events = true;
    dperf_map_free(&numbers);
}

static void note_loss(void *count, const dperf_event *event, uint64_t calls)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    if (kind == DPERF_KIND_NEIGHBOR || dperf_extrae_type(event->call) == DPERF_EVENT_ONE_SIDED ||
        (kind == DPERF_KIND_ALLTOALL && event->send_size_count)) {
        *(uint64_t *)count += calls;
    }
}

bool dperf_export_paraver(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                          dperf_error *error)
{
    dperf_strings hosts = {0};
    uint64_t without_partners = 0;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        if (info->host) {
            dperf_strings_add(&hosts, info->host);
        } else {
            dperf_strings_addf(&hosts, "node-%u", info->node ? info->node - 1 : rank);
        }
        dperf_trace_each_event(trace, rank, note_loss, &without_partners);
    }
    dperf_paraver_writer writer = dperf_paraver_new(options->predicted ? options->predicted->hosts : &hosts);
    if (!options->predicted) {
        put_own_events(&writer, trace);
    }
    if (without_partners) {
        dperf_strings_addf(notes,
                           "one-sided, neighbourhood and all-to-all calls of which Paraver keeps no size for each "
                           "partner, so that they predict differently when read back: %" PRIu64,
                           without_partners);
    }
    const bool written =
        dperf_draw_run(trace, options, &writer.canvas, notes, error) && dperf_paraver_save(&writer, options, error);
    dperf_paraver_free(&writer);
    dperf_strings_free(&hosts);
    return written;
}

#include "common/trace/export/text.h"

#include "common/base/files.h"
#include "common/trace/store/metadata_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define FIELD(key, type, member) {key, DPERF_TEXT_##type, offsetof(dperf_step, member)}

const dperf_text_field dperf_text_fields[] = {
    FIELD("to", RANK, event.send.rank),
    FIELD("tag", SIGNED, event.send.tag),
    FIELD("sent", SIZE, event.send.bytes),
    FIELD("from", RANK, event.receive.rank),
    FIELD("from_tag", SIGNED, event.receive.tag),
    FIELD("received", SIZE, event.receive.bytes),
    FIELD("root", RANK, event.root),
    FIELD("blocks", UNSIGNED, event.fan_out),
    FIELD("comm", UNSIGNED, event.comm),
    FIELD("new", UNSIGNED, event.created),
    FIELD("site", UNSIGNED, event.site),
    FIELD("ns", SIZE, timing.call_ns),
    {0},
};

const char *const dperf_text_flags[] = {"in_place",  "any_source", "any_tag",    "cartesian", "exclusive",
                                        "file_wait", "foreign",    "concurrent", NULL};

dperf_step dperf_text_blank_step(dperf_call call)
{
    const dperf_call_kind kind = dperf_calls[call].kind;
    dperf_step step = {.event = dperf_blank_event(call)};
    if ((kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_PROBE) || dperf_kind_is_collective(kind)) {
        step.event.comm = DPERF_COMM_WORLD;
    }
    return step;
}

dperf_side *dperf_text_main_side(dperf_event *event)
{
    const dperf_call_kind kind = dperf_calls[event->call].kind;
    return kind == DPERF_KIND_SEND ? &event->send : kind == DPERF_KIND_RECEIVE ? &event->receive : NULL;
}

static void put_rank(FILE *stream, int32_t rank)
{
    if (rank == DPERF_NO_RANK || rank == DPERF_ANY_RANK || rank == DPERF_ROOT_HERE) {
        fputs(rank == DPERF_NO_RANK ? "none" : rank == DPERF_ANY_RANK ? "any" : "here", stream);
    } else {
        fprintf(stream, "p%d", rank);
    }
}

static void put_field(FILE *stream, const dperf_text_field *field, const dperf_step *step, const dperf_step *blank)
{
    const void *const value = (const char *)step + field->offset;
    if (memcmp(value, (const char *)blank + field->offset, field->type == DPERF_TEXT_SIZE ? 8 : 4) == 0) {
        return;
    }
    fprintf(stream, " %s=", field->key);
    if (field->type == DPERF_TEXT_RANK) {
        put_rank(stream, *(const int32_t *)value);
    } else if (field->type == DPERF_TEXT_SIGNED) {
        fprintf(stream, "%d", *(const int32_t *)value);
    } else {
        fprintf(stream, "%" PRIu64,
                field->type == DPERF_TEXT_SIZE ? *(const uint64_t *)value : *(const uint32_t *)value);
    }
}

static void start_item(FILE *stream, const char *key, uint32_t index)
{
    if (index == 0) {
        fprintf(stream, " %s=", key);
    } else {
        fputc(',', stream);
    }
}

static void put_numbers(FILE *stream, const char *key, const uint64_t *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        start_item(stream, key, i);
        fprintf(stream, "%" PRIu64, numbers[i]);
    }
}

static void put_request(FILE *stream, const dperf_request_ref *request)
{
    fprintf(stream, "%u", request->id);
    if (request->matched.rank != DPERF_NO_RANK || request->matched.tag || request->matched.bytes ||
        request->cancelled) {
        fputc(':', stream);
        put_rank(stream, request->matched.rank);
        fprintf(stream, ":%d:%" PRIu64 "%s", request->matched.tag, request->matched.bytes,
                request->cancelled ? ":cancelled" : "");
    }
}

static void put_lists(FILE *stream, const dperf_event *event)
{
    for (uint32_t i = 0; i < event->request_count; i++) {
        start_item(stream, "requests", i);
        put_request(stream, &event->requests[i]);
    }
    put_numbers(stream, "sent_each", event->send_sizes, event->send_size_count);
    put_numbers(stream, "received_each", event->receive_sizes, event->receive_size_count);
    for (uint32_t i = 0; i < event->member_count; i++) {
        start_item(stream, "members", i);
        put_rank(stream, event->members[i]);
    }
    for (uint32_t bit = 0; dperf_text_flags[bit]; bit++) {
        if (event->flags >> bit & 1) {
            fprintf(stream, " %s", dperf_text_flags[bit]);
        }
    }
}

static void put_compute(FILE *stream, uint32_t rank, const dperf_timing *timing)
{
    if (!timing->compute_ns && !timing->skip_count && !timing->counter_count) {
        return;
    }
    fprintf(stream, "p%u compute %" PRIu64, rank, timing->compute_ns);
    put_numbers(stream, "off_core", &timing->off_core_ns, timing->off_core_ns > 0);
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        start_item(stream, "skips", i);
        fprintf(stream, "%u:%" PRIu64, timing->skips[i].estimate, timing->skips[i].units);
    }
    put_numbers(stream, "counters", timing->counters, timing->counter_count);
    fputc('\n', stream);
}

void dperf_text_put_call(FILE *stream, dperf_step step)
{
    for (const char *letter = dperf_call_name(step.event.call) + strlen("MPI_"); *letter; letter++) {
        fputc(tolower(*letter), stream);
    }
    dperf_step blank = dperf_text_blank_step(step.event.call);
    const dperf_side *const side = dperf_text_main_side(&step.event);
    if (side) {
        fputc(' ', stream);
        put_rank(stream, side->rank);
        fprintf(stream, " %" PRIu64, side->bytes);
        *dperf_text_main_side(&blank.event) = (dperf_side){side->rank, 0, side->bytes};
    }
    for (const dperf_text_field *field = dperf_text_fields; field->key; field++) {
        put_field(stream, field, &step, &blank);
    }
    put_lists(stream, &step.event);
}

static void put_steps(FILE *stream, const dperf_trace *trace, uint32_t rank)
{
    char *const prefix = dperf_format("p%u info", rank);
    fputc('\n', stream);
    dperf_rank_info_print(dperf_trace_rank(trace, rank), prefix, stream);
    free(prefix);
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    for (const dperf_step *step; !ferror(stream) && (step = dperf_cursor_next(cursor));) {
        put_compute(stream, rank, &step->timing);
        fprintf(stream, "p%u ", rank);
        dperf_text_put_call(stream, *step);
        fputc('\n', stream);
    }
    dperf_cursor_close(cursor);
}

bool dperf_export_text(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error)
{
    (void)notes;
    dperf_output output;
    if (!dperf_output_open(&output, options->path, options->replace, error)) {
        return false;
    }
    fprintf(output.stream, DPERF_TEXT_SIGNATURE " %d\n# Times are nanoseconds, and sizes bytes.\n", DPERF_TEXT_VERSION);
    dperf_run_info_print(dperf_trace_run(trace), "run", output.stream);
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        put_steps(output.stream, trace, rank);
    }
    fputs("end\n", output.stream);
    return dperf_output_commit(&output, error);
}

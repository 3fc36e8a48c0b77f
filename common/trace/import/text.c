/* Reading dperf's own text. A rank's lines stand together, with its info first. */
#include "common/trace/import/text.h"
#include "common/trace/import/ti.h"
#include "common/trace/store/metadata_text.h"

#include <string.h>

typedef DPERF_ARRAY(uint64_t) number_list;

typedef struct {
    dperf_lines lines;
    dperf_builder builder;
    dperf_rank_builder rank;
    uint32_t ranks_begun;
    bool has_ended;
    uint64_t off_core_ns; /* of the compute before the next call */
    uint64_t total_ns;    /* of the rank */
    dperf_map calls;      /* by the hash of a name */
    DPERF_ARRAY(dperf_skip) skips;
    uint64_t counters[DPERF_MAX_COUNTERS];
    DPERF_ARRAY(dperf_request_ref) requests;
    number_list sent;
    number_list received;
    DPERF_ARRAY(int32_t) members;
} text_reader;

static bool parse_rank(const char *word, int32_t *rank)
{
    *rank = strcmp(word, "none") == 0 ? DPERF_NO_RANK : strcmp(word, "any") == 0 ? DPERF_ANY_RANK : DPERF_ROOT_HERE;
    return *rank != DPERF_ROOT_HERE || strcmp(word, "here") == 0 || dperf_ti_parse_rank(word, rank);
}

static bool parse_field(const dperf_text_field *field, const char *word, dperf_step *step)
{
    void *const value = (char *)step + field->offset;
    uint64_t number = 0;
    switch (field->type) {
    case DPERF_TEXT_RANK:
        return parse_rank(word, value);
    case DPERF_TEXT_SIGNED:
        return dperf_parse_integer(word, value);
    case DPERF_TEXT_SIZE:
        return dperf_parse_count(word, UINT64_MAX, value);
    default:
        if (!dperf_parse_count(word, UINT32_MAX, &number)) {
            return false;
        }
        *(uint32_t *)value = (uint32_t)number;
        return true;
    }
}

/* The text up to the next separator, or "" when there is no more. */
static char *cut(char **text, const char *separator)
{
    static char nothing[1];
    return *text ? strsep(text, separator) : nothing;
}

static bool parse_request(text_reader *reader, char *item)
{
    uint64_t id = 0;
    bool valid = dperf_parse_count(cut(&item, ":"), UINT32_MAX, &id);
    dperf_request_ref request = dperf_blank_request((uint32_t)id);
    if (item) {
        valid = valid && parse_rank(cut(&item, ":"), &request.matched.rank) &&
                dperf_parse_integer(cut(&item, ":"), &request.matched.tag) &&
                dperf_parse_count(cut(&item, ":"), UINT64_MAX, &request.matched.bytes) &&
                (!item || strcmp(item, "cancelled") == 0);
        request.cancelled = item != NULL;
    }
    DPERF_PUSH(reader->requests, request);
    return valid;
}

static bool parse_item(text_reader *reader, const char *key, char *item)
{
    if (strcmp(key, "requests") == 0) {
        return parse_request(reader, item);
    }
    if (strcmp(key, "members") == 0) {
        DPERF_PUSH(reader->members, 0);
        return parse_rank(item, &reader->members.items[reader->members.count - 1]);
    }
    number_list *const sizes = strcmp(key, "sent_each") == 0 ? &reader->sent : &reader->received;
    DPERF_PUSH(*sizes, 0);
    return (sizes == &reader->sent || strcmp(key, "received_each") == 0) &&
           dperf_parse_count(item, UINT64_MAX, &sizes->items[sizes->count - 1]);
}

static bool parse_argument(text_reader *reader, const char *key, char *value, dperf_step *step)
{
    for (uint32_t bit = 0; !value && dperf_text_flags[bit]; bit++) {
        if (strcmp(key, dperf_text_flags[bit]) == 0) {
            step->event.flags |= 1U << bit;
            return true;
        }
    }
    for (const dperf_text_field *field = dperf_text_fields; value && field->key; field++) {
        if (strcmp(key, field->key) == 0) {
            return parse_field(field, value, step);
        }
    }
    bool valid = value;
    while (valid && value) {
        valid = parse_item(reader, key, cut(&value, ","));
    }
    return valid;
}

static bool parse_compute_item(text_reader *reader, const char *key, char *item, size_t index)
{
    const dperf_rank_info *const info = &reader->rank.info;
    if (strcmp(key, "counters") == 0) {
        return index < info->counters.count && dperf_parse_count(item, DPERF_MAX_IMPORTED, &reader->counters[index]);
    }
    if (strcmp(key, "off_core") == 0) {
        uint64_t ns = 0;
        return dperf_parse_count(item, DPERF_MAX_IMPORTED, &ns) &&
               (reader->off_core_ns += ns) <= reader->rank.compute_ns;
    }
    uint64_t estimate = 0;
    uint64_t units = 0;
    const bool valid = strcmp(key, "skips") == 0 && dperf_parse_count(cut(&item, ":"), UINT32_MAX, &estimate) &&
                       dperf_parse_count(cut(&item, ""), UINT64_MAX, &units);
    DPERF_PUSH(reader->skips, {(uint32_t)estimate, units});
    return valid && estimate < info->block_table.estimates.count;
}

static void fail_argument(text_reader *reader, const char *key)
{
    dperf_lines_fail(&reader->lines, "'%.40s' is not an argument here, or its value cannot be read", key);
}

static void add_time(text_reader *reader, uint64_t ns)
{
    if (ns > DPERF_MAX_IMPORTED || (reader->total_ns += ns) > DPERF_MAX_IMPORTED) {
        dperf_lines_fail(&reader->lines, "this rank's time is past the limit of 9 years");
    }
}

static void read_compute(text_reader *reader, char **words, size_t count)
{
    uint64_t ns = 0;
    if (count == 0 || !dperf_parse_count(words[0], UINT64_MAX, &ns)) {
        dperf_lines_fail(&reader->lines, "compute takes a whole number of nanoseconds");
    }
    add_time(reader, ns);
    reader->rank.compute_ns += ns;
    for (size_t i = 1; i < count; i++) {
        const char *const key = cut(&words[i], "=");
        size_t index = 0;
        do {
            if (!parse_compute_item(reader, key, cut(&words[i], ","), index++)) {
                fail_argument(reader, key);
            }
        } while (words[i]);
    }
}

static bool find_call(text_reader *reader, const char *name, dperf_call *call)
{
    const uint32_t verb = dperf_ti_find_verb(&reader->calls, name);
    *call = (dperf_call)verb;
    return verb < DPERF_CALL_COUNT || dperf_lines_fail(&reader->lines, "there is no call '%.40s'", name);
}

static void add_step(text_reader *reader, dperf_step *step)
{
    dperf_event *const event = &step->event;
    const dperf_rank_info *const info = &reader->rank.info;
    event->requests = reader->requests.items;
    event->request_count = (uint32_t)reader->requests.count;
    event->send_sizes = reader->sent.items;
    event->send_size_count = (uint32_t)reader->sent.count;
    event->receive_sizes = reader->received.items;
    event->receive_size_count = (uint32_t)reader->received.count;
    event->members = reader->members.items;
    event->member_count = (uint32_t)reader->members.count;
    step->timing = (dperf_timing){.compute_ns = reader->rank.compute_ns,
                                  .off_core_ns = reader->off_core_ns,
                                  .call_ns = step->timing.call_ns,
                                  .skip_count = (uint32_t)reader->skips.count,
                                  .skips = reader->skips.items,
                                  .counter_count = (uint32_t)info->counters.count,
                                  .counters = reader->counters};
    add_time(reader, step->timing.call_ns);
    if (event->site > info->sites.count ||
        (event->call == DPERF_MPI_Pcontrol && event->created > info->regions.count)) {
        dperf_lines_fail(&reader->lines, "the rank's info has no such site or region");
    }
    if (!reader->lines.failed) {
        dperf_writer_append(reader->rank.writer, step);
    }
    reader->rank.compute_ns = reader->off_core_ns = reader->skips.count = 0;
    memset(reader->counters, 0, sizeof reader->counters);
}

static void read_call(text_reader *reader, const char *name, char **words, size_t count)
{
    dperf_call call;
    if (!find_call(reader, name, &call)) {
        return;
    }
    dperf_step step = dperf_text_blank_step(call);
    dperf_side *const side = dperf_text_main_side(&step.event);
    if (side &&
        (count < 2 || !parse_rank(words[0], &side->rank) || !dperf_parse_count(words[1], UINT64_MAX, &side->bytes))) {
        dperf_lines_fail(&reader->lines, "%s takes a partner and bytes, such as: p1 1024", name);
    }
    reader->requests.count = reader->sent.count = reader->received.count = reader->members.count = 0;
    for (size_t i = side ? 2 : 0; i < count; i++) {
        const char *const key = cut(&words[i], "=");
        if (!parse_argument(reader, key, words[i], &step)) {
            fail_argument(reader, key);
        }
    }
    add_step(reader, &step);
}

static void start_steps(text_reader *reader)
{
    const size_t counters = reader->rank.info.counters.count;
    if (counters > DPERF_MAX_COUNTERS) {
        dperf_lines_fail(&reader->lines, "a rank has at most %d counters", DPERF_MAX_COUNTERS);
    }
    if (!reader->rank.writer && !reader->lines.failed) {
        reader->rank.writer = dperf_writer_new(
            &(dperf_writer_options){reader->ranks_begun - 1, reader->builder.run.ranks, (uint32_t)counters, true});
    }
}

static void end_rank(text_reader *reader)
{
    start_steps(reader);
    reader->builder.failed |= reader->lines.failed;
    dperf_builder_store_rank(&reader->builder, &reader->rank);
    reader->total_ns = 0;
}

static bool reach_rank(text_reader *reader, const char *word)
{
    int32_t rank = 0;
    const uint32_t ranks = reader->builder.run.ranks;
    if (!dperf_ti_parse_rank(word, &rank) || (uint32_t)rank >= ranks || ranks > DPERF_MAX_RANKS) {
        return dperf_lines_fail(&reader->lines,
                                "a line starts with run, or with a rank below `run ranks`, which is at most %d",
                                DPERF_MAX_RANKS);
    }
    if ((uint32_t)rank == reader->ranks_begun) {
        if (rank > 0) {
            end_rank(reader);
        }
        reader->ranks_begun++;
    }
    return (uint32_t)rank + 1 == reader->ranks_begun ||
           dperf_lines_fail(&reader->lines, "each rank's lines must stand together, in the order of the ranks");
}

static void read_line(text_reader *reader, char **words, size_t count)
{
    const char *problem = NULL;
    if (reader->has_ended) {
        problem = "nothing may follow the line `end`";
    } else if (count < 2) {
        reader->has_ended = strcmp(words[0], "end") == 0;
        problem = reader->has_ended ? NULL : "a line other than `end` has at least two words";
    } else if (strcmp(words[0], "run") == 0) {
        problem = reader->ranks_begun ? "lines about the run come first"
                                      : dperf_run_info_parse(&reader->builder.run, words + 1, count - 1);
    } else if (!reach_rank(reader, words[0])) {
        return;
    } else if (strcmp(words[1], "info") == 0) {
        problem = reader->rank.writer ? "a rank's info comes before its steps"
                                      : dperf_rank_info_parse(&reader->rank.info, words + 2, count - 2);
    } else {
        start_steps(reader);
        if (!reader->lines.failed && strcmp(words[1], "compute") == 0) {
            read_compute(reader, words + 2, count - 2);
        } else if (!reader->lines.failed) {
            read_call(reader, words[1], words + 2, count - 2);
        }
    }
    if (problem) {
        dperf_lines_fail(&reader->lines, "%s", problem);
    }
}

dperf_trace *dperf_read_dperf_text(const dperf_source *source, dperf_error *error)
{
    text_reader reader = {.builder = dperf_builder_new(true, error)};
    reader.builder.run = (dperf_run_info){0};
    dperf_lines *const lines = &reader.lines;
    uint64_t version = 0;
    dperf_lines_open(lines, source->path, source->name, error);
    if (!dperf_lines_next_words(lines) || lines->words.count != 2 ||
        !dperf_parse_count(lines->words.items[1], DPERF_TEXT_VERSION, &version)) {
        dperf_lines_fail(lines, "this dperf reads " DPERF_TEXT_SIGNATURE " up to version %d", DPERF_TEXT_VERSION);
    }
    while (dperf_lines_next_words(lines)) {
        read_line(&reader, lines->words.items, lines->words.count);
    }
    if (!reader.ranks_begun || reader.ranks_begun < reader.builder.run.ranks) {
        dperf_lines_fail(lines, "rank %u has no lines; the file may be cut short", reader.ranks_begun);
    } else if (!reader.has_ended) {
        dperf_lines_fail(lines, "the last line is not `end`, so the file may be cut short");
    }
    end_rank(&reader);
    dperf_lines_close(lines);
    dperf_map_free(&reader.calls);
    free(reader.skips.items);
    free(reader.requests.items);
    free(reader.sent.items);
    free(reader.received.items);
    free(reader.members.items);
    return dperf_builder_finish(&reader.builder, source->name);
}

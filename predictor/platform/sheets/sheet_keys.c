#include "predictor/platform/sheets/sheet_keys.h"

#include "common/base/printable.h"
#include "common/base/text_file.h"
#include "predictor/platform/values.h"

#include <string.h>
#include <yaml.h>

enum {
    MAX_FILE_BYTES = 1 << 20
};

static const struct {
    const char *name;
    dperf_value_kind kind;
} keys[] = {
#define DESCRIBE_KEY(name, text, kind) {text, DPERF_VALUE_##kind},
    DPERF_SHEET_KEYS(DESCRIBE_KEY)};

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    dperf_sheet *sheet;
} sheet_reader;

static bool fail_at(const char *path, size_t line, dperf_error *error)
{
    return dperf_fail(error, "%s:%zu: %s", path, line, error->message);
}

bool dperf_sheet_blame(const dperf_sheet *sheet, dperf_sheet_key key, dperf_error *error)
{
    if (sheet->of[key].source) {
        return dperf_fail(error, "%s: %s", sheet->of[key].source, error->message);
    }
    return sheet->of[key].text ? fail_at(sheet->path, sheet->of[key].line, error)
                               : dperf_fail(error, "%s: %s", sheet->path, error->message);
}

static bool fail_here(const sheet_reader *reader, dperf_error *error)
{
    return fail_at(reader->sheet->path, reader->event.start_mark.line + 1, error);
}

static bool advance(sheet_reader *reader, dperf_error *error)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event)) {
        return true;
    }
    dperf_fail(error, "this is neither SimGrid XML nor valid YAML: %s",
               reader->parser.problem ? reader->parser.problem : "it cannot be read");
    return fail_at(reader->sheet->path, reader->parser.problem_mark.line + 1, error);
}

/* NULL unless the event is one value. */
static const char *scalar(const sheet_reader *reader)
{
    const char *const text = (const char *)reader->event.data.scalar.value;
    return reader->event.type == YAML_SCALAR_EVENT && strlen(text) == reader->event.data.scalar.length ? text : NULL;
}

static bool find_key(const char *name, dperf_sheet_key *key, dperf_error *error)
{
    dperf_strings names = {0};
    for (*key = 0; *key < DPERF_SHEET_KEY_COUNT && strcmp(name, keys[*key].name) != 0; ++*key) {
        dperf_strings_add(&names, keys[*key].name);
    }
    const bool found = *key < DPERF_SHEET_KEY_COUNT || dperf_fail_unknown(error, "key", name, &names);
    dperf_strings_free(&names);
    return found;
}

/* One name, or a list of them. */
static bool read_benchmarks(sheet_reader *reader, dperf_error *error)
{
    const bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    do {
        if (is_list && !advance(reader, error)) {
            return false;
        }
        if (scalar(reader) && *scalar(reader)) {
            dperf_strings_add(&reader->sheet->benchmarks, scalar(reader));
        } else if (reader->event.type != YAML_SEQUENCE_END_EVENT) {
            dperf_fail(error, "benchmarks needs the names of files, such as [osu_latency.txt, stream.txt]");
            return fail_here(reader, error);
        }
    } while (is_list && reader->event.type != YAML_SEQUENCE_END_EVENT);
    return true;
}

static bool read_entry(sheet_reader *reader, dperf_error *error)
{
    dperf_sheet_key key = 0;
    if (!find_key(scalar(reader) ? scalar(reader) : "", &key, error)) {
        return fail_here(reader, error);
    }
    dperf_sheet_entry *const entry = &reader->sheet->of[key];
    if (entry->line) {
        dperf_fail(error, "%s was given on line %zu already", keys[key].name, entry->line);
        return fail_here(reader, error);
    }
    entry->line = reader->event.start_mark.line + 1;
    if (!advance(reader, error)) {
        return false;
    }
    if (key == DPERF_SHEET_BENCHMARKS) {
        return read_benchmarks(reader, error);
    }
    if (!scalar(reader) || !*scalar(reader)) {
        dperf_fail(error, "%s needs one value", keys[key].name);
        return fail_at(reader->sheet->path, entry->line, error);
    }
    entry->text = dperf_copy_string(scalar(reader));
    return dperf_parse_value(keys[key].kind, entry->text, &entry->number) ||
           dperf_fail_value(error, keys[key].name, keys[key].kind, entry->text) ||
           dperf_sheet_blame(reader->sheet, key, error);
}

static bool expect(sheet_reader *reader, yaml_event_type_t type, dperf_error *error)
{
    return advance(reader, error) &&
           (reader->event.type == type ||
            dperf_fail(error, "a machine sheet is one list of keys and values, such as 'cpu: epyc-9654', and a SimGrid "
                              "platform starts with '<'") ||
            fail_here(reader, error));
}

static bool read_document(sheet_reader *reader, dperf_error *error)
{
    bool valid = advance(reader, error) && expect(reader, YAML_DOCUMENT_START_EVENT, error) &&
                 expect(reader, YAML_MAPPING_START_EVENT, error) && advance(reader, error);
    while (valid && reader->event.type != YAML_MAPPING_END_EVENT) {
        valid = read_entry(reader, error) && advance(reader, error);
    }
    return valid && advance(reader, error) && expect(reader, YAML_STREAM_END_EVENT, error);
}

bool dperf_sheet_parse(const char *path, dperf_sheet *sheet, dperf_error *error)
{
    *sheet = (dperf_sheet){.path = path};
    dperf_bytes text = {0};
    bool valid = dperf_read_text(path, MAX_FILE_BYTES, &text, error);
    if (valid) {
        dperf_bytes_add(&text, "", 0);
        sheet_reader reader = {.sheet = sheet};
        yaml_parser_initialize(&reader.parser);
        yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.items, text.count);
        valid = read_document(&reader, error);
        yaml_event_delete(&reader.event);
        yaml_parser_delete(&reader.parser);
    }
    free(text.items);
    return valid;
}

void dperf_sheet_free(dperf_sheet *sheet)
{
    for (dperf_sheet_key key = 0; key < DPERF_SHEET_KEY_COUNT; key++) {
        free(sheet->of[key].text);
        free(sheet->of[key].source);
    }
    dperf_strings_free(&sheet->benchmarks);
}

void dperf_sheet_write(const dperf_sheet *sheet, dperf_bytes *text)
{
    for (dperf_sheet_key key = 0; key < DPERF_SHEET_KEY_COUNT; key++) {
        const dperf_sheet_entry *const entry = &sheet->of[key];
        if (!entry->text) {
            continue;
        }
        /* Only a name can hold what YAML would misread. */
        const char *const quote = key == DPERF_SHEET_NAME ? "'" : "";
        dperf_bytes_printf(text, "%s: %s", keys[key].name, quote);
        for (const char *at = entry->text; *at; at++) {
            dperf_bytes_printf(text, "%c%s", *at, *at == '\'' ? quote : "");
        }
        char *const source = dperf_printable(entry->source ? entry->source : "");
        dperf_bytes_printf(text, "%s%s%s\n", quote, *source ? "  # " : "", source);
        free(source);
    }
}

#include "common/trace/store/metadata_text.h"

#include "common/base/lines.h"
#include "common/trace/store/metadata_fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_text(const dperf_field *field)
{
    return field->type == DPERF_FIELD_TEXT || field->type == DPERF_FIELD_NAME || field->type == DPERF_FIELD_TEXTS;
}

static void print_text(const char *text, FILE *stream)
{
    fputc('"', stream);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        fprintf(stream, *byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\' ? "\\x%02x" : "%c", *byte);
    }
    fputc('"', stream);
}

static void print_record(const dperf_field *fields, const void *record, const char *prefix, FILE *stream);

static void print_value(const dperf_field *field, const void *value, FILE *stream)
{
    if (field->type == DPERF_FIELD_RECORDS) {
        print_record(field->item_fields, value, NULL, stream);
        return;
    }
    fputc(' ', stream);
    if (is_text(field)) {
        print_text(*(char *const *)value, stream);
    } else if (field->type == DPERF_FIELD_REAL) {
        fprintf(stream, "%.17g", *(const double *)value);
    } else {
        fprintf(stream, "%" PRIu64, dperf_field_number(field, value));
    }
}

/* Without a prefix, all on the current line. A rank always has a line, as `complete` is a flag. */
static void print_record(const dperf_field *fields, const void *record, const char *prefix, FILE *stream)
{
    for (const dperf_field *field = fields; field->tag; field++) {
        const dperf_field_values values = dperf_values_of(field, record);
        for (size_t i = 0; i < values.count; i++) {
            const void *const value = values.items + i * dperf_field_item_size(field);
            const bool is_known = is_text(field)                    ? *(char *const *)value != NULL
                                  : field->type == DPERF_FIELD_REAL ? *(const double *)value != 0
                                  : field->type == DPERF_FIELD_RECORDS || field->type == DPERF_FIELD_FLAG
                                      ? true
                                      : dperf_field_number(field, value) != 0;
            if (is_known) {
                fprintf(stream, "%s %s", prefix ? prefix : "", field->name);
                print_value(field, value, stream);
                fputs(prefix ? "\n" : "", stream);
            }
        }
    }
}

static char *unescaped(const char *word)
{
    char *const text = dperf_copy_string(word);
    char *to = text;
    for (; *word; word++) {
        if (word[0] == '\\' && word[1] == 'x' && isxdigit((unsigned char)word[2]) && isxdigit((unsigned char)word[3])) {
            *to++ = (char)strtoul((char[]){word[2], word[3], '\0'}, NULL, 16);
            word += 3;
        } else {
            *to++ = *word;
        }
    }
    *to = '\0';
    return text;
}

static bool parse_value(const dperf_field *field, void *value, const char *word)
{
    if (is_text(field)) {
        free(*(char **)value);
        *(char **)value = unescaped(word);
        return true;
    }
    if (field->type == DPERF_FIELD_REAL) {
        char *end = NULL;
        const double real = *(double *)value = strtod(word, &end);
        return end != word && !*end && isfinite(real) && real >= 0;
    }
    uint64_t number = 0;
    const bool valid = dperf_parse_count(word, UINT64_MAX, &number);
    if (field->type == DPERF_FIELD_FLAG) {
        *(bool *)value = number;
    } else if (field->type == DPERF_FIELD_NUMBER32) {
        *(uint32_t *)value = (uint32_t)number;
    } else {
        *(uint64_t *)value = number;
    }
    return valid && dperf_field_number(field, value) == number;
}

/* Where the field's next value goes: a new item of a list, or else the field itself. */
static void *next_value(const dperf_field *field, void *record)
{
    dperf_field_values values = dperf_values_of(field, record);
    if (!dperf_field_is_list(field)) {
        return values.items;
    }
    const size_t size = dperf_field_item_size(field);
    /* One more, as lists of texts end with NULL. */
    values.items = dperf_grow(values.items, &values.capacity, values.count + 2, size);
    void *const added = memset(values.items + values.count++ * size, 0, 2 * size);
    memcpy((char *)record + field->offset, &values, sizeof values);
    return added;
}

static const dperf_field *field_named(const dperf_field *fields, const char *name)
{
    while (fields->tag && strcmp(fields->name, name) != 0) {
        fields++;
    }
    return fields->tag ? fields : NULL;
}

/* A record reaches to the end of the line, or to where the next of its list begins. */
static const char *parse_record(const dperf_field *fields, void *record, char *const *words, size_t count)
{
    const char *fault = NULL;
    for (size_t i = 0, end = 0; !fault && i < count; i = end) {
        const dperf_field *const field = field_named(fields, words[i]);
        end = i + 2;
        if (!field) {
            fault = "this line names a field that this dperf does not have";
        } else if (field->type == DPERF_FIELD_RECORDS) {
            const bool is_nested = fields != dperf_rank_fields && fields != dperf_run_fields;
            for (end = i + 1; end < count && !(is_nested && strcmp(words[end], field->name) == 0);) {
                end++;
            }
            fault = parse_record(field->item_fields, next_value(field, record), words + i + 1, end - i - 1);
        } else if (i + 1 == count || !parse_value(field, next_value(field, record), words[i + 1])) {
            fault = "a field lacks its value, or the value is out of range";
        }
    }
    return fault;
}

void dperf_run_info_print(const dperf_run_info *run, const char *prefix, FILE *stream)
{
    print_record(dperf_run_fields, run, prefix, stream);
}

void dperf_rank_info_print(const dperf_rank_info *rank, const char *prefix, FILE *stream)
{
    print_record(dperf_rank_fields, rank, prefix, stream);
}

const char *dperf_run_info_parse(dperf_run_info *run, char *const *words, size_t count)
{
    return parse_record(dperf_run_fields, run, words, count);
}

const char *dperf_rank_info_parse(dperf_rank_info *rank, char *const *words, size_t count)
{
    return parse_record(dperf_rank_fields, rank, words, count);
}

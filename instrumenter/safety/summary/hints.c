#include "instrumenter/safety/summary/hints.h"

#include "common/base/text_file.h"

#include <inttypes.h>
#include <string.h>

enum {
    VERSION = 1,
    LARGEST_FILE = 1 << 20
};

static const char *const verbs[] = {"whole", "shorten", "assume", "iterations", "steady"};
static const char BLANK[] = " \t\r\v\f";

static void trim_end(char *text)
{
    for (size_t length = strlen(text); length > 0 && strchr(BLANK, text[length - 1]);) {
        text[--length] = '\0';
    }
}

/* Cuts `text` at the last of `separators` and returns what followed, or NULL. */
static char *cut_last(char *text, const char *separators)
{
    for (size_t at = strlen(text); at-- > 0;) {
        if (strchr(separators, text[at])) {
            text[at] = '\0';
            trim_end(text);
            return text + at + 1;
        }
    }
    return NULL;
}

static bool parse_number(const char *text, uint64_t *number)
{
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    *number = digits ? strtoull(text, NULL, 10) : 0;
    return digits > 0 && digits < 19 && !text[digits];
}

static bool parse_counts(char *text, dperf_iteration_counts *counts)
{
    bool is_valid = true;
    bool has_any = false;
    while (text && is_valid) {
        uint64_t count = 0;
        is_valid = parse_number(strsep(&text, "/"), &count);
        has_any |= count > 0;
        DPERF_PUSH(*counts, count);
    }
    return is_valid && has_any;
}

static bool parse_value(dperf_hint *hint, char *rest, dperf_error *error)
{
    if (hint->kind == DPERF_HINT_ITERATIONS) {
        return parse_counts(cut_last(rest, BLANK), &hint->iterations) ||
               dperf_fail(error, "write 'iterations FILE:LINE N', with N a whole number above 0, or one for each use "
                                 "of the loop as in 12/9/50");
    }
    if (hint->kind == DPERF_HINT_ASSUME) {
        const char *const word = cut_last(rest, BLANK);
        hint->value = word && strcasecmp(word, "true") == 0;
        return hint->value || (word && strcasecmp(word, "false") == 0) ||
               dperf_fail(error, "write 'assume FILE:LINE true' or 'assume FILE:LINE false'");
    }
    return true;
}

static bool parse_line(dperf_hints *hints, char *text, const char *origin, dperf_error *error)
{
    text += strspn(text, BLANK);
    for (char *mark = strchr(text, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (mark == text || strchr(BLANK, mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    trim_end(text);
    const size_t length = strcspn(text, BLANK);
    char *const rest = text + length + strspn(text + length, BLANK);
    text[length] = '\0';
    uint64_t number = 0;
    if (length == 0 || strcasecmp(text, "dperf-hints") == 0) {
        return length == 0 || (parse_number(rest, &number) && number == VERSION) ||
               dperf_fail(error, "this release reads hints of version %d, not '%.40s'", VERSION, rest);
    }
    dperf_hint hint = {0};
    while (hint.kind < DPERF_COUNT(verbs) && strcasecmp(text, verbs[hint.kind]) != 0) {
        hint.kind++;
    }
    if (hint.kind == DPERF_COUNT(verbs)) {
        return dperf_fail(error, "'%.40s' is no hint; the hints are whole, shorten, assume, iterations and steady",
                          text);
    }
    const bool is_valid =
        parse_value(&hint, rest, error) &&
        ((parse_number(cut_last(rest, ":"), &number) && number > 0 && number <= UINT32_MAX && *rest) ||
         dperf_fail(error, "'%s' takes a place, as in '%s solver.c:120'", text, text));
    if (!is_valid) {
        free(hint.iterations.items);
        return false;
    }
    hint.file = dperf_copy_string(strncmp(rest, "./", 2) == 0 ? rest + 2 : rest);
    hint.line = (uint32_t)number;
    hint.origin = dperf_copy_string(origin);
    DPERF_PUSH(*hints, hint);
    return true;
}

bool dperf_hints_parse(dperf_hints *hints, const char *text, const char *origin, dperf_error *error)
{
    char *const copy = dperf_copy_string(text);
    const bool parsed = parse_line(hints, copy, origin, error) || dperf_fail(error, "%s: %s", origin, error->message);
    free(copy);
    return parsed;
}

bool dperf_hints_read(dperf_hints *hints, const char *path, dperf_error *error)
{
    dperf_bytes content = {0};
    bool parsed = dperf_read_text(path, LARGEST_FILE, &content, error);
    char *rest = content.items;
    for (uint32_t line = 1; parsed && rest; line++) {
        char *const origin = dperf_format("%s:%" PRIu32, path, line);
        parsed = dperf_hints_parse(hints, strsep(&rest, "\n"), origin, error);
        free(origin);
    }
    free(content.items);
    return parsed;
}

void dperf_hints_copy(dperf_hints *hints, const dperf_hints *others)
{
    DPERF_EACH (other, *others) {
        dperf_hint hint = {other->kind,  dperf_copy_string(other->file),   other->line,
                           other->value, dperf_copy_string(other->origin), {0}};
        DPERF_EACH (count, other->iterations) {
            DPERF_PUSH(hint.iterations, *count);
        }
        DPERF_PUSH(*hints, hint);
    }
}

void dperf_hints_free(dperf_hints *hints)
{
    DPERF_EACH (hint, *hints) {
        free(hint->file);
        free(hint->origin);
        free(hint->iterations.items);
    }
    free(hints->items);
    *hints = (dperf_hints){0};
}

bool dperf_hint_applies(const dperf_hint *hint, dperf_place place)
{
    const size_t length = strlen(place.file);
    const size_t tail = strlen(hint->file);
    return place.line == hint->line && tail <= length && strcmp(place.file + length - tail, hint->file) == 0 &&
           (tail == length || place.file[length - tail - 1] == '/');
}

char *dperf_hint_text(const dperf_hint *hint)
{
    dperf_bytes text = {0};
    dperf_bytes_printf(&text, "%s %s:%" PRIu32, verbs[hint->kind], hint->file, hint->line);
    if (hint->kind == DPERF_HINT_ASSUME) {
        dperf_bytes_printf(&text, hint->value ? " true" : " false");
    }
    for (size_t i = 0; i < hint->iterations.count; i++) {
        dperf_bytes_printf(&text, "%c%" PRIu64, i ? '/' : ' ', hint->iterations.items[i]);
    }
    return text.items;
}

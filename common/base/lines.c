#include "common/base/lines.h"

#include "common/base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifdef DPERF_HAVE_ZLIB
#include <zlib.h>
#endif

enum {
    BLOCK_BYTES = 128 << 10,
    MAX_UTF16_BYTES = 256 << 20,
    MAX_NUMBER_LENGTH = 63
};

#ifdef DPERF_HAVE_ZLIB
static void *open_file(const char *path)
{
    return gzopen(path, "rbe");
}

/* Sets `problem` on failure. */
static size_t read_block(dperf_lines *lines, char *block, const char **problem)
{
    const int size = gzread(lines->file, block, BLOCK_BYTES);
    int status = Z_OK;
    gzerror(lines->file, &status);
    lines->compressed = !gzdirect(lines->file);
    if (status != Z_OK) {
        *problem = status == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short";
    }
    return size > 0 ? (size_t)size : 0;
}

static void close_file(void *file)
{
    gzclose(file);
}
#else
static void *open_file(const char *path)
{
    return fopen(path, "rbe");
}

static size_t read_block(dperf_lines *lines, char *block, const char **problem)
{
    const size_t size = fread(block, 1, BLOCK_BYTES, lines->file);
    if (ferror(lines->file)) {
        *problem = strerror(errno);
    } else if (lines->number == 0 && size >= 2 && memcmp(block, "\x1f\x8b", 2) == 0) {
        *problem = "it is gzipped, and this dperf was built without zlib";
    }
    return size;
}

static void close_file(void *file)
{
    fclose(file);
}
#endif

static void finish_file(dperf_lines *lines)
{
    if (lines->file) {
        close_file(lines->file);
    }
    lines->file = NULL;
}

/* Drops the lines that were given, and reads on. */
static void refill(dperf_lines *lines)
{
    dperf_bytes *const buffer = &lines->buffer;
    DPERF_RESERVE(*buffer, buffer->count - lines->start + BLOCK_BYTES + 1);
    buffer->count -= lines->start;
    if (lines->start) {
        memmove(buffer->items, buffer->items + lines->start, buffer->count);
    }
    lines->start = 0;
    const char *problem = NULL;
    const size_t size = read_block(lines, buffer->items + buffer->count, &problem);
    buffer->count += size;
    buffer->items[buffer->count] = '\0';
    if (problem) {
        lines->failed = !dperf_fail(lines->error, "cannot read %s: %s", lines->name, problem);
    }
    if (size < BLOCK_BYTES) {
        finish_file(lines);
    }
}

bool dperf_lines_open(dperf_lines *lines, const char *path, const char *name, dperf_error *error)
{
    *lines = (dperf_lines){.name = name, .error = error, .file = open_file(path), .separator = '\n'};
    if (!lines->file) {
        lines->failed = true;
        return dperf_fail(error, "cannot read %s: %s", name, strerror(errno));
    }
    refill(lines);
    const char *const text = lines->buffer.items;
    if (!lines->compressed && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)) {
        finish_file(lines);
        lines->buffer.count = 0;
        lines->failed = !dperf_read_text(path, MAX_UTF16_BYTES, &lines->buffer, error);
    } else {
        lines->start = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        lines->separator = strchr(text, '\r') && !strchr(text, '\n') ? '\r' : '\n';
    }
    return !lines->failed;
}

bool dperf_lines_close(dperf_lines *lines)
{
    finish_file(lines);
    free(lines->buffer.items);
    free(lines->words.items);
    return !lines->failed;
}

/* How many bytes the blank at `text` takes: none if it is not one, and two for a no-break space. */
static size_t blank_size(const char *text)
{
    return *text == ' ' || *text == '\t' || *text == '\r' || *text == '\x1a' ? 1
           : text[0] == '\xc2' && text[1] == '\xa0'                          ? 2
                                                                             : 0;
}

static char *skip_blanks(char *text)
{
    for (size_t size; (size = blank_size(text));) {
        text += size;
    }
    return text;
}

char *dperf_trim(char *text, char *end)
{
    for (size_t size = 1; size; end -= size) {
        size = end > text && blank_size(end - 1) == 1 ? 1 : end - text >= 2 && blank_size(end - 2) == 2 ? 2 : 0;
    }
    *end = '\0';
    return skip_blanks(text);
}

/* Where the next line ends, once all of it is in the buffer or it is too long. */
static char *find_end(dperf_lines *lines)
{
    for (size_t length = 0;; refill(lines)) {
        char *const line = lines->buffer.items + lines->start;
        char *const end = strchrnul(line + length, lines->separator);
        length = (size_t)(end - line);
        if (lines->start + length < lines->buffer.count || !lines->file || length > DPERF_MAX_LINE_BYTES) {
            return end;
        }
    }
}

char *dperf_lines_next(dperf_lines *lines)
{
    char *end = lines->failed ? NULL : find_end(lines);
    if (lines->failed || lines->start == lines->buffer.count) {
        return NULL;
    }
    char *const line = lines->buffer.items + lines->start;
    const bool is_last = end == lines->buffer.items + lines->buffer.count;
    lines->number++;
    if (end - line > DPERF_MAX_LINE_BYTES) {
        dperf_lines_fail(lines, "this line is longer than the limit of %d MiB", DPERF_MAX_LINE_BYTES >> 20);
    } else if (!is_last && !*end) {
        dperf_lines_fail(lines, "this is not text; save the file as UTF-8");
    }
    lines->start += (size_t)(end - line) + !is_last;
    return lines->failed ? NULL : dperf_trim(line, end);
}

void dperf_lines_split(dperf_lines *lines, char *line)
{
    lines->words.count = 0;
    for (char *from = skip_blanks(line); *from && *from != '#';) {
        char *to = from;
        DPERF_PUSH(lines->words, to);
        for (bool quoted = false; *from && (quoted || !blank_size(from)); from++) {
            if (*from == '"') {
                quoted = !quoted;
            } else {
                *to++ = *from;
            }
        }
        from = skip_blanks(from);
        *to = '\0';
    }
}

bool dperf_lines_next_words(dperf_lines *lines)
{
    lines->words.count = 0;
    for (char *line; !lines->words.count && (line = dperf_lines_next(lines));) {
        dperf_lines_split(lines, line);
    }
    return lines->words.count > 0;
}

bool dperf_lines_fail(dperf_lines *lines, const char *format, ...)
{
    if (!lines->failed) {
        char cause[sizeof lines->error->message / 2];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        dperf_fail(lines->error, "%s:%" PRIu64 ": %s", lines->name, lines->number, cause);
    }
    lines->failed = true;
    return false;
}

bool dperf_parse_count(const char *word, uint64_t most, uint64_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoull(word, &end, 10);
    return isdigit((unsigned char)*word) && !*end && !errno && *count <= most;
}

bool dperf_parse_integer(const char *word, int32_t *integer)
{
    const bool negative = *word == '-';
    uint64_t size = 0;
    const bool valid = dperf_parse_count(word + negative, (uint64_t)INT32_MAX + negative, &size);
    *integer = valid ? (int32_t)(negative ? -(int64_t)size : (int64_t)size) : 0;
    return valid;
}

bool dperf_parse_amount(const char *word, long double *amount)
{
    char copy[MAX_NUMBER_LENGTH + 1];
    const char *const comma = strchr(word, ',');
    /* 1,000 could be a thousand or one. */
    if (comma && strlen(word) <= MAX_NUMBER_LENGTH && (strlen(comma + 1) != 3 || *word == '0')) {
        memcpy(copy, word, strlen(word) + 1);
        copy[comma - word] = '.';
        word = copy;
    }
    char *end = NULL;
    *amount = strtold(word, &end);
    return end != word && !*end && isfinite(*amount) && *amount >= 0;
}

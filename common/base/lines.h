/* A text file of any size, line by line, as people save it: gzipped or not, in UTF-8 or UTF-16, with any line ending.
 */
#ifndef DPERF_COMMON_BASE_LINES_H
#define DPERF_COMMON_BASE_LINES_H

#include "common/base/bytes.h"

enum {
    DPERF_MAX_LINE_BYTES = 32 << 20
};

typedef DPERF_ARRAY(char *) dperf_words;

typedef struct {
    const char *name; /* for messages */
    dperf_error *error;
    uint64_t number; /* of the last line given */
    bool failed;     /* `error` then says why, and no more lines come */
    bool compressed;
    dperf_words words; /* see dperf_lines_split */

    void *file; /* NULL once all is in the buffer */
    dperf_bytes buffer;
    size_t start; /* of the next line */
    char separator;
} dperf_lines;

/* `name` and `error` must outlive the reader. Close it also after a failure. */
bool dperf_lines_open(dperf_lines *lines, const char *path, const char *name, dperf_error *error);
/* Returns whether nothing failed. */
bool dperf_lines_close(dperf_lines *lines);

/* The next line without the blanks around it, or NULL. The caller may change it; it holds until the next call. */
char *dperf_lines_next(dperf_lines *lines);

/* Cuts a line into lines->words at blanks, up to a # that starts a word. Quotes hold blanks, and are removed. */
void dperf_lines_split(dperf_lines *lines, char *line);
/* Splits the next line that has words. False at the end. */
bool dperf_lines_next_words(dperf_lines *lines);

/* Unless there was an earlier failure, fails with "NAME:LINE: " and the message. Returns false. */
bool dperf_lines_fail(dperf_lines *lines, const char *format, ...) DPERF_PRINTF(2);

/* Ends the text at `end`, and gives it without the blanks around it. */
char *dperf_trim(char *text, char *end);

/* Whether the whole word is such a number. */
bool dperf_parse_count(const char *word, uint64_t most, uint64_t *count);
bool dperf_parse_integer(const char *word, int32_t *integer);
/* A finite number that is not negative, with a decimal point or comma. */
bool dperf_parse_amount(const char *word, long double *amount);

#endif

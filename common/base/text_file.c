#include "common/base/text_file.h"

#include "common/base/files.h"
#include "common/base/printable.h"

#include <iconv.h>
#include <string.h>

/* Makes UTF-8 of a file that a byte-order mark shows to be UTF-16. */
static void convert_utf16(dperf_bytes *content)
{
    if (strncmp(content->items, "\xff\xfe", 2) != 0 && strncmp(content->items, "\xfe\xff", 2) != 0) {
        return;
    }
    size_t room = 2 * content->count;
    dperf_bytes converted = {.items = dperf_alloc(room + 1, 1), .capacity = room + 1};
    char *from = content->items;
    char *to = converted.items;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t left = content->count;
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    if (left) {
        free(converted.items);
        return;
    }
    converted.count = (size_t)(to - converted.items);
    free(content->items);
    *content = converted;
}

static void normalise(dperf_bytes *content)
{
    const char *from = content->items + (strncmp(content->items, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    char *to = content->items;
    for (; *from; from++) {
        const bool is_no_break_space = strncmp(from, "\xc2\xa0", 2) == 0;
        from += is_no_break_space || strncmp(from, "\r\n", 2) == 0;
        *to++ = (char)(is_no_break_space ? ' ' : *from == '\r' ? '\n' : *from);
    }
    *to = '\0';
    content->count = (size_t)(to - content->items);
}

bool dperf_read_text(const char *path, size_t limit, dperf_bytes *content, dperf_error *error)
{
    if (!dperf_read_file(path, limit, content, error)) {
        return false;
    }
    convert_utf16(content);
    if (strlen(content->items) != content->count) {
        return dperf_fail(error, "%s is not text; save it as UTF-8", path);
    }
    char *const text = dperf_clean_text(content->items, DPERF_AS_DATA);
    free(content->items);
    *content = (dperf_bytes){text, strlen(text), strlen(text) + 1};
    normalise(content);
    return true;
}

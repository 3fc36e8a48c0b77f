#include "cli/output/json.h"

#include "common/base/bytes.h"

#include <string.h>

enum {
    SCHEMA_VERSION = 1
};

json_t *dperf_json_result(void)
{
    return json_pack("{s:i}", "schema_version", SCHEMA_VERSION);
}

/* The length of the UTF-8 character at `text`, or 0. Jansson is the judge, since it must accept the result. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= strnlen(text, 4); length++) {
        json_t *const character = json_stringn(text, length);
        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *dperf_json_text(const char *text)
{
    json_t *string = json_string(text ? text : "");
    if (string || !text) {
        return string;
    }
    dperf_bytes valid = {0};
    while (*text) {
        const size_t length = character_length(text);
        dperf_bytes_add(&valid, length ? text : "\xef\xbf\xbd", length ? length : 3);
        text += length ? length : 1;
    }
    string = json_string(valid.items);
    free(valid.items);
    return string;
}

json_t *dperf_json_texts(const dperf_strings *texts)
{
    json_t *const array = json_array();
    DPERF_EACH (text, *texts) {
        json_array_append_new(array, dperf_json_text(*text));
    }
    return array;
}

void dperf_json_write(FILE *stream, json_t *result)
{
    json_dumpf(result, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
    json_decref(result);
}

void dperf_json_print(json_t *result)
{
    dperf_json_write(stdout, result);
}

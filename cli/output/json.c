#include "cli/output/json.h"

#include "common/base/printable.h"

enum {
    SCHEMA_VERSION = 1
};

json_t *dperf_json_result(void)
{
    return json_pack("{s:i}", "schema_version", SCHEMA_VERSION);
}

json_t *dperf_json_text(const char *text)
{
    char *const valid = dperf_clean_text(text ? text : "", DPERF_AS_DATA);
    json_t *const string = json_string(valid);
    free(valid);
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

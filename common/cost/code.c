#include "common/cost/code.h"

#include "common/base/files.h"

#include <string.h>

#define EACH_ARRAY(DO)                                                                                                 \
    DO(globals) DO(blocks) DO(instructions) DO(operands) DO(constants) DO(pointers) DO(places) DO(hints) DO(bytes)

bool dperf_model_code_save(const dperf_model_code *code, const char *path, dperf_error *error)
{
    dperf_bytes file = {0};
#define PUT(array)                                                                                                     \
    dperf_put_unsigned(&file, code->array.count);                                                                      \
    dperf_bytes_add(&file, code->array.items ? (const void *)code->array.items : "",                                   \
                    code->array.count * sizeof *code->array.items);
    EACH_ARRAY(PUT)
    const bool saved = dperf_write_file(path, file.items, file.count, error);
    free(file.items);
    return saved;
}

static void *get_items(dperf_input *input, size_t *count, size_t size)
{
    *count = dperf_get_count(input);
    const void *const stored = dperf_get_bytes(input, *count * size);
    *count = stored ? *count : 0;
    return memcpy(dperf_alloc(*count + 1, size), stored ? stored : "", *count * size);
}

bool dperf_model_code_load(dperf_model_code *code, const char *path, dperf_error *error)
{
    *code = (dperf_model_code){0};
    dperf_bytes file = {0};
    bool loaded = dperf_read_file(path, SIZE_MAX, &file, error);
    if (loaded) {
        dperf_input input = dperf_input_over(file.items, file.count);
#define GET(array) code->array.items = get_items(&input, &code->array.count, sizeof *code->array.items);
        EACH_ARRAY(GET)
        loaded = !input.failed || dperf_fail(error, "%s is cut short", path);
    }
    free(file.items);
    return loaded;
}

void dperf_model_code_free(dperf_model_code *code)
{
#define FREE(array) free(code->array.items);
    EACH_ARRAY(FREE)
    *code = (dperf_model_code){0};
}

uint32_t dperf_model_code_find(const dperf_model_code *code, const char *name)
{
    for (uint32_t i = 0; i < code->globals.count; i++) {
        if (strcmp(code->bytes.items + code->globals.items[i].name, name) == 0) {
            return i;
        }
    }
    return DPERF_NO_INDEX;
}

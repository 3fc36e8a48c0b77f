#include "instrumenter/lower/embedded_code.h"

#include <zstd.h>

enum {
    LARGEST_BITCODE = 1 << 30
};

void dperf_embedded_code_put(const dperf_embedded_code *code, dperf_bytes *section)
{
    const size_t room = ZSTD_compressBound(code->bitcode.count);
    char *const packed = dperf_alloc(room, 1);
    const size_t size = ZSTD_compress(packed, room, code->bitcode.items, code->bitcode.count, 1);
    if (!ZSTD_isError(size)) {
        dperf_put_unsigned(section, code->is_clang);
        dperf_put_unsigned(section, code->flags.count);
        DPERF_EACH (flag, code->flags) {
            dperf_put_string(section, *flag);
        }
        dperf_put_unsigned(section, code->bitcode.count);
        dperf_put_unsigned(section, size);
        dperf_bytes_add(section, packed, size);
    }
    free(packed);
}

bool dperf_embedded_code_get(dperf_input *section, dperf_embedded_code *code, dperf_error *error)
{
    code->is_clang = dperf_get_unsigned(section);
    for (uint32_t left = dperf_get_count(section); left > 0; left--) {
        dperf_strings_add(&code->flags, dperf_get_string(section));
    }
    code->bitcode.count = dperf_get_index(section, LARGEST_BITCODE);
    code->bitcode.items = dperf_alloc(code->bitcode.count + 1, 1);
    const size_t size = dperf_get_count(section);
    const void *const packed = dperf_get_bytes(section, size);
    return (packed && ZSTD_decompress(code->bitcode.items, code->bitcode.count, packed, size) == code->bitcode.count) ||
           dperf_fail(error, "the code that dperf-cc left in the program is damaged; build it again");
}

void dperf_embedded_code_free(dperf_embedded_code *code)
{
    dperf_strings_free(&code->flags);
    free(code->bitcode.items);
    *code = (dperf_embedded_code){0};
}

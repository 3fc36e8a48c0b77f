#include "common/base/printable.h"

#include "common/base/bytes.h"

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode(const unsigned char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const size_t length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    *code = *text & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    return *code >= least[length] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? length : 0;
}

/* XML bars these too. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code | 1) == 0xffff;
}

char *dperf_clean_text(const char *text, dperf_text_use use)
{
    dperf_bytes copy = {0};
    dperf_bytes_add(&copy, "", 0);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code = 0;
        const size_t length = decode(at, &code);
        const bool is_layout = use == DPERF_AS_LINES && (code == '\n' || code == '\t');
        if (length && (!is_control(code) || is_layout || use == DPERF_AS_DATA)) {
            dperf_bytes_add(&copy, at, length);
            at += length;
        } else {
            dperf_bytes_printf(&copy, use == DPERF_AS_DATA ? "\xef\xbf\xbd" : "\\x%02x", *at++);
        }
    }
    return copy.items;
}

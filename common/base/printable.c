#include "common/base/printable.h"

#include "common/base/bytes.h"

/* The length of the character at `text`, or 0 if it is a control character or not one that XML allows. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    const size_t length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3fU);
    }
    const bool is_barred = code == 0x7f || (code >= 0xd800 && code <= 0xdfff) || (code | 1) == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !is_barred ? length : 0;
}

char *dperf_printable(const char *text)
{
    dperf_bytes copy = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = printable_length(at);
        if (length) {
            dperf_bytes_add(&copy, at, length);
            at += length;
        } else {
            dperf_bytes_printf(&copy, "\\x%02x", *at++);
        }
    }
    return copy.items ? copy.items : dperf_copy_string("");
}

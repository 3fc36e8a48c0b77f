#include "common/base/bytes.h"
#include "common/base/numbers.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void dperf_bytes_add(dperf_bytes *bytes, const void *data, size_t size)
{
    DPERF_RESERVE(*bytes, bytes->count + size + 1);
    if (size) {
        memcpy(bytes->items + bytes->count, data, size);
    }
    bytes->count += size;
    bytes->items[bytes->count] = '\0';
}

void dperf_bytes_printf(dperf_bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = dperf_vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    const size_t size = length > 0 ? (size_t)length : 0;
    DPERF_RESERVE(*bytes, bytes->count + size + 1);
    va_start(arguments, format);
    dperf_vsnprintf(bytes->items + bytes->count, size + 1, format, arguments);
    va_end(arguments);
    bytes->count += size;
}

void dperf_put_unsigned(dperf_bytes *bytes, uint64_t value)
{
    uint8_t encoded[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) {
        encoded[size++] = (uint8_t)(value | 0x80);
    }
    encoded[size++] = (uint8_t)value;
    dperf_bytes_add(bytes, encoded, size);
}

void dperf_put_signed(dperf_bytes *bytes, int64_t value)
{
    const uint64_t doubled = (uint64_t)value << 1;
    dperf_put_unsigned(bytes, value < 0 ? ~doubled : doubled);
}

void dperf_put_double(dperf_bytes *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    dperf_bytes_add(bytes, &bits, sizeof bits);
}

void dperf_put_string(dperf_bytes *bytes, const char *text)
{
    dperf_bytes_add(bytes, text ? text : "", (text ? strlen(text) : 0) + 1);
}

dperf_input dperf_input_over(const void *data, size_t size)
{
    const uint8_t *const start = data ? data : (const void *)"";
    return (dperf_input){.at = start, .end = start + size};
}

static uint32_t give_up(dperf_input *input)
{
    input->failed = true;
    input->at = input->end;
    return 0;
}

uint64_t dperf_get_unsigned(dperf_input *input)
{
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64 && input->at < input->end; shift += 7) {
        const uint8_t byte = *input->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    return give_up(input);
}

int64_t dperf_get_signed(dperf_input *input)
{
    const uint64_t folded = dperf_get_unsigned(input);
    return (int64_t)(folded & 1 ? ~(folded >> 1) : folded >> 1);
}

double dperf_get_double(dperf_input *input)
{
    uint64_t bits = 0;
    const void *const stored = dperf_get_bytes(input, sizeof bits);
    if (stored) {
        memcpy(&bits, stored, sizeof bits);
    }
    bits = le64toh(bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint32_t dperf_get_index(dperf_input *input, uint64_t limit)
{
    const uint64_t value = dperf_get_unsigned(input);
    return value < limit && value <= UINT32_MAX ? (uint32_t)value : give_up(input);
}

uint32_t dperf_get_count(dperf_input *input)
{
    const uint64_t count = dperf_get_unsigned(input);
    return count <= (uint64_t)(input->end - input->at) && count <= UINT32_MAX ? (uint32_t)count : give_up(input);
}

const char *dperf_get_string(dperf_input *input)
{
    const size_t length = strnlen((const char *)input->at, (size_t)(input->end - input->at));
    const char *const text = dperf_get_bytes(input, length + 1);
    return text ? text : "";
}

const void *dperf_get_bytes(dperf_input *input, uint64_t size)
{
    if (size > (uint64_t)(input->end - input->at)) {
        give_up(input);
        return NULL;
    }
    input->at += size;
    return input->at - size;
}

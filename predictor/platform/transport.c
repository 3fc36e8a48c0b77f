#include "predictor/platform/transport.h"

#include <math.h>
#include <string.h>

#define CALLS_PROPERTY "dperf/calls"
#define PACKET_PROPERTY "dperf/packet"
#define HEAD_PROPERTY "dperf/head"
#define BUFFER_PROPERTY "dperf/send-buffer"
#define QUEUES_PROPERTY "dperf/clearance-queues"

static const double largest_figure = 1e15;

dperf_call_costs dperf_call_costs_at(const dperf_transport *transport, double bytes)
{
    const dperf_call_costs *high = transport->calls;
    while (high + 1 < transport->calls + transport->size_count && high->bytes < bytes) {
        high++;
    }
    if (high == transport->calls || high->bytes <= bytes) {
        return *high;
    }
    const dperf_call_costs *const low = high - 1;
    const double share = (bytes - low->bytes) / (high->bytes - low->bytes);
    return (dperf_call_costs){bytes, low->send + share * (high->send - low->send),
                              low->receive + share * (high->receive - low->receive),
                              low->fitted + share * (high->fitted - low->fitted)};
}

double dperf_slip_chance_at(const dperf_transport *transport, double bytes)
{
    const dperf_slips *const small = &transport->slips[0];
    const dperf_slips *const large = &transport->slips[1];
    if (bytes <= small->bytes || bytes >= large->bytes) {
        return large->bytes == 0 ? 1 : bytes <= small->bytes ? small->chance : large->chance;
    }
    return small->chance +
           (large->chance - small->chance) * log(bytes / small->bytes) / log(large->bytes / small->bytes);
}

void dperf_transport_write(const dperf_transport *transport, dperf_bytes *text)
{
    if (transport->size_count == 0) {
        return;
    }
    dperf_bytes_printf(text, "    <prop id=\"" CALLS_PROPERTY "\" value=\"");
    for (const dperf_call_costs *row = transport->calls; row != transport->calls + transport->size_count; row++) {
        dperf_bytes_printf(text, "\n      %.0f:%.3g:%.3g:%.3g", row->bytes, row->send, row->receive, row->fitted);
    }
    dperf_bytes_printf(text,
                       "\"/>\n    <prop id=\"" PACKET_PROPERTY "\" value=\"%.0f\"/>\n"
                       "    <prop id=\"" HEAD_PROPERTY "\" value=\"%.0f\"/>\n"
                       "    <prop id=\"" BUFFER_PROPERTY "\" value=\"%.0f\"/>\n"
                       "    <prop id=\"" QUEUES_PROPERTY "\" value=\"%s\"/>\n",
                       transport->packet_bytes, transport->head_bytes, transport->buffer_bytes,
                       transport->clearance_queues ? "yes" : "no");
    const dperf_slips *const slips = transport->slips;
    if (slips[0].bytes > 0) {
        dperf_bytes_printf(text, "    <prop id=\"" DPERF_SLIP_PROPERTY "\" value=\"%.0f:%.2f %.0f:%.2f\"/>\n",
                           slips[0].bytes, slips[0].chance, slips[1].bytes, slips[1].chance);
    }
}

/* Moves past the number. */
static bool take_figure(const char **text, double *figure)
{
    char *end = NULL;
    *figure = strtod(*text, &end);
    const bool is_valid = end != *text && *figure >= 0 && *figure < largest_figure;
    *text = end;
    return is_valid;
}

static bool take_next_field(const char **text, double *figure)
{
    if (**text != ':') {
        return false;
    }
    (*text)++;
    return take_figure(text, figure);
}

static bool take_row(const char **text, dperf_call_costs *row)
{
    double *const fields[] = {&row->send, &row->receive, &row->fitted};
    bool is_valid = take_figure(text, &row->bytes);
    for (size_t i = 0; is_valid && i < DPERF_COUNT(fields); i++) {
        is_valid = take_next_field(text, fields[i]);
    }
    return is_valid;
}

static bool read_calls(dperf_transport *transport, const char *text)
{
    while (text[strspn(text, " \t\r\n")]) {
        dperf_call_costs *const row = &transport->calls[transport->size_count];
        if (transport->size_count++ == DPERF_MOST_CALL_SIZES || !take_row(&text, row) ||
            (row != transport->calls && row->bytes <= row[-1].bytes)) {
            return false;
        }
    }
    return true;
}

static bool read_figure(const dperf_platform *platform, const char *name, double *figure, dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, name);
    const char *rest = text;
    return !text || (take_figure(&rest, figure) && !*rest) ||
           dperf_fail(error, "%s: %s is a number without a unit, not '%.80s'", platform->path, name, text);
}

static bool read_slips(const dperf_platform *platform, dperf_slips slips[2], dperf_error *error)
{
    const char *const text = dperf_platform_property(platform, DPERF_SLIP_PROPERTY);
    const char *rest = text;
    bool is_valid = true;
    for (size_t i = 0; text && is_valid && i < 2; i++) {
        is_valid = take_figure(&rest, &slips[i].bytes) && take_next_field(&rest, &slips[i].chance) &&
                   slips[i].chance <= 1 && slips[i].bytes >= fmax(1, slips[0].bytes);
    }
    return !text || (is_valid && !rest[strspn(rest, " \t\r\n")]) ||
           dperf_fail(error, "%s: " DPERF_SLIP_PROPERTY " has two words BYTES:CHANCE, by rising size, not '%.80s'",
                      platform->path, text);
}

bool dperf_transport_read(dperf_transport *transport, const dperf_platform *platform, dperf_error *error)
{
    *transport = (dperf_transport){.clearance_queues = dperf_platform_says(platform, QUEUES_PROPERTY, "yes")};
    const char *const calls = dperf_platform_property(platform, CALLS_PROPERTY);
    if (calls && !read_calls(transport, calls)) {
        return dperf_fail(error,
                          "%s: " CALLS_PROPERTY " has up to %d words BYTES:SEND:RECEIVE:FITTED, "
                          "by rising size; word %u is not one",
                          platform->path, DPERF_MOST_CALL_SIZES, transport->size_count);
    }
    return read_figure(platform, PACKET_PROPERTY, &transport->packet_bytes, error) &&
           read_figure(platform, HEAD_PROPERTY, &transport->head_bytes, error) &&
           read_figure(platform, BUFFER_PROPERTY, &transport->buffer_bytes, error) &&
           read_slips(platform, transport->slips, error);
}

/* steps TRACE RANK [times|sites]: prints a rank's steps, one a line, with the fields that are not at their defaults. */
#include "common/trace/store/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_side(const char *name, dperf_side side)
{
    if (side.rank != DPERF_NO_RANK || side.tag != 0) {
        printf(" %s=%d/%d/%" PRIu64, name, side.rank, side.tag, side.bytes);
    } else if (side.bytes > 0) {
        printf(" %s=%" PRIu64, name, side.bytes);
    }
}

static void print_sizes(const char *name, const uint64_t *sizes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        printf("%s%" PRIu64, i ? "," : name, sizes[i]);
    }
}

static void print_number(const char *name, int64_t value, int64_t unset)
{
    if (value != unset) {
        printf(" %s=%" PRId64, name, value);
    }
}

static void print_event(const dperf_event *event)
{
    static const char *const flags[] = {"in-place",  "any-source", "any-tag", "cartesian",
                                        "exclusive", "file",       "foreign", "concurrent"};
    printf("%s", dperf_call_name(event->call) + strlen("MPI_"));
    print_number("comm", event->comm, DPERF_NO_ID);
    print_number("root", event->root, DPERF_NO_RANK);
    print_side("send", event->send);
    print_number("times", event->fan_out, 0);
    print_sizes(" sends=", event->send_sizes, event->send_size_count);
    print_side("receive", event->receive);
    print_sizes(" receives=", event->receive_sizes, event->receive_size_count);
    print_number("new", event->created, DPERF_NO_ID);
    for (uint32_t i = 0; i < event->member_count; i++) {
        printf("%s%d", i ? "," : " members=", event->members[i]);
    }
    for (uint32_t i = 0; i < event->request_count; i++) {
        printf(" #%u%s", event->requests[i].id, event->requests[i].cancelled ? " cancelled" : "");
        print_side("got", event->requests[i].matched);
    }
    for (size_t bit = 0; bit < DPERF_COUNT(flags); bit++) {
        if (event->flags >> bit & 1) {
            printf(" %s", flags[bit]);
        }
    }
}

static void print_step(const dperf_step *step, const dperf_rank_info *rank, const char *view)
{
    const dperf_event *const event = &step->event;
    if (strcmp(view, "times") == 0) {
        printf("{\"call\": \"%s\", \"compute\": %g, \"inside\": %g, \"counters\": {", dperf_call_name(event->call),
               (double)step->timing.compute_ns * 1e-9, (double)step->timing.call_ns * 1e-9);
        for (uint32_t i = 0; i < step->timing.counter_count; i++) {
            printf("%s\"%s\": %" PRIu64, i ? ", " : "", rank->counters.items[i], step->timing.counters[i]);
        }
        printf("}}");
    } else if (strcmp(view, "sites") == 0 && event->site) {
        const dperf_site *const site = &rank->sites.items[event->site - 1];
        printf("%s %s 0x%" PRIx64, dperf_call_name(event->call), site->module, site->offset - 1);
    } else if (event->call == DPERF_MPI_Pcontrol) {
        printf("Pcontrol %d '%s'", event->send.tag, event->created ? rank->regions.items[event->created - 1] : "");
    } else {
        print_event(event);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    dperf_error error = {"usage: steps TRACE RANK [times|sites]"};
    dperf_trace *const trace = argc > 2 ? dperf_trace_open(argv[1], &error) : NULL;
    if (!trace) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const uint32_t rank = (uint32_t)strtoul(argv[2], NULL, 10);
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        print_step(step, dperf_trace_rank(trace, rank), argc > 3 ? argv[3] : "");
    }
    dperf_cursor_close(cursor);
    dperf_trace_close(trace);
    return 0;
}

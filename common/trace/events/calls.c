#include "common/trace/events/calls.h"

#include "common/trace/events/event.h"

#include <strings.h>

const dperf_call_info dperf_calls[DPERF_CALL_COUNT] = {
#define CALL(name, kind, mode, trait, ...) {"MPI_" #name, DPERF_KIND_##kind, DPERF_CALL_##mode, DPERF_TRAIT_##trait},
#include "common/trace/events/calls.def"
#undef CALL
};

bool dperf_call_find(const char *name, dperf_call *call)
{
    for (int index = 0; index < DPERF_CALL_COUNT; index++) {
        if (strcasecmp(name, dperf_calls[index].name) == 0) {
            *call = (dperf_call)index;
            return true;
        }
    }
    return false;
}

uint64_t dperf_event_bytes_sent(const dperf_event *event)
{
    if (dperf_calls[event->call].mode == DPERF_CALL_PERSISTENT) {
        return 0;
    }
    uint64_t total = event->send.bytes * (event->fan_out ? event->fan_out : 1);
    for (uint32_t index = 0; index < event->send_size_count; index++) {
        total += event->send_sizes[index];
    }
    return total;
}

#include "common/trace/store/ending.h"

dperf_request_ref dperf_find_ending(dperf_cursor *scout, const dperf_cursor *cursor, uint32_t id)
{
    dperf_cursor_copy(scout, cursor);
    dperf_request_ref ending = {.id = id, .matched.rank = DPERF_NO_RANK};
    for (const dperf_step *step; (step = dperf_cursor_next(scout));) {
        const dperf_call_kind kind = dperf_event_kind(&step->event);
        for (uint32_t i = 0; i < step->event.request_count; i++) {
            const dperf_request_ref *const named = &step->event.requests[i];
            if (named->id == id && kind != DPERF_KIND_CANCEL) {
                return kind == DPERF_KIND_WAIT || named->matched.rank != DPERF_NO_RANK ? *named : ending;
            }
            ending.cancelled |= named->id == id;
        }
    }
    return ending;
}

#include "predictor/report/profile/regions.h"

#include <string.h>

uint32_t dperf_region_number(const dperf_strings *names, const char *name)
{
    for (uint32_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return i + 1;
        }
    }
    return 0;
}

dperf_strings dperf_region_names(const dperf_trace *trace)
{
    dperf_strings names = {0};
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        DPERF_EACH (name, dperf_trace_rank(trace, rank)->regions) {
            if (!dperf_region_number(&names, *name)) {
                dperf_strings_add(&names, *name);
            }
        }
    }
    return names;
}

bool dperf_check_region(const dperf_trace *trace, const char *name, dperf_error *error)
{
    dperf_strings names = dperf_region_names(trace);
    const bool found = dperf_region_number(&names, name) != 0;
    if (names.count == 0) {
        dperf_fail(error, "the trace has no regions: mark them with MPI_Pcontrol(1, \"name\") and (-1, \"name\"), and "
                          "record with --regions");
    } else if (!found) {
        dperf_fail(error, "the trace has no region '%s'; it has '%s'", name, names.items[0]);
        for (size_t i = 1; i < names.count; i++) {
            dperf_fail(error, "%s, '%s'", error->message, names.items[i]);
        }
    }
    dperf_strings_free(&names);
    return found;
}

dperf_region_state dperf_region_state_new(const dperf_strings *names, const dperf_rank_info *rank)
{
    const dperf_region_state state = {.number_of = dperf_alloc(rank->regions.count + 1, sizeof(uint32_t)),
                                      .depth_of = dperf_alloc(names->count + 1, sizeof(uint64_t))};
    for (size_t i = 0; i < rank->regions.count; i++) {
        state.number_of[i + 1] = dperf_region_number(names, rank->regions.items[i]);
    }
    return state;
}

void dperf_region_state_free(dperf_region_state *state)
{
    free(state->number_of);
    free(state->depth_of);
    free(state->stack.items);
    free(state->open.items);
}

/* Takes out the last `value`, which must be there. */
static void remove_last(uint32_t *items, size_t *count, uint32_t value)
{
    size_t index = --*count;
    while (items[index] != value) {
        index--;
    }
    memmove(items + index, items + index + 1, (*count - index) * sizeof *items);
}

static void leave(dperf_region_state *state, uint32_t region)
{
    if (state->depth_of[region] == 0) {
        state->unmatched += region != 0;
        return;
    }
    remove_last(state->stack.items, &state->stack.count, region);
    if (--state->depth_of[region] == 0) {
        remove_last(state->open.items, &state->open.count, region);
    }
}

uint32_t dperf_region_follow(dperf_region_state *state, const dperf_event *mark)
{
    const uint32_t region = state->number_of[mark->created];
    if (mark->send.tag == -1) {
        leave(state, region ? region : dperf_innermost_region(state));
    }
    if (mark->send.tag != 1 || region == 0) {
        return 0;
    }
    DPERF_PUSH(state->stack, region);
    if (state->depth_of[region]++ == 0) {
        DPERF_PUSH(state->open, region);
    }
    return region;
}

#include "common/trace/store/decoded.h"

#include <string.h>

/* Up to this many steps, walking is quicker than counting through the rules. */
enum {
    SHORT_SKIP = 64
};

struct dperf_cursor {
    const dperf_decoded_rank *rank;
    dperf_walk places;
    dperf_walk events;
    dperf_step step;
    uint64_t *counters;
    dperf_series_position positions[]; /* in each of the rank's series */
};

static size_t positions_size(const dperf_decoded_rank *rank)
{
    return (size_t)rank->place_count * dperf_channel_count(rank) * sizeof(dperf_series_position);
}

dperf_cursor *dperf_cursor_open(const dperf_trace *trace, uint32_t rank)
{
    const dperf_decoded_rank *const decoded = &trace->ranks[rank];
    dperf_cursor *const cursor = dperf_alloc(1, sizeof *cursor + positions_size(decoded));
    cursor->rank = decoded;
    cursor->places = dperf_walk_start(&decoded->place_grammar);
    cursor->events = dperf_walk_start(&decoded->event_grammar);
    cursor->counters = dperf_alloc(decoded->counter_count, sizeof *cursor->counters);
    return cursor;
}

void dperf_cursor_close(dperf_cursor *cursor)
{
    if (cursor) {
        dperf_walk_free(&cursor->places);
        dperf_walk_free(&cursor->events);
        free(cursor->counters);
        free(cursor);
    }
}

/* The sums of the next values of a place's series. Those of the counters go to the cursor. */
static dperf_timing take_times(dperf_cursor *cursor, const dperf_visit *visit, uint64_t count)
{
    const dperf_decoded_rank *const rank = cursor->rank;
    const dperf_series *const series = dperf_place_series(rank, visit->place);
    dperf_series_position *const positions = cursor->positions + (series - rank->series);
    for (uint32_t i = DPERF_FIRST_COUNTER; i < DPERF_FIRST_COUNTER + rank->counter_count; i++) {
        cursor->counters[i - DPERF_FIRST_COUNTER] = dperf_series_take(&series[i], &positions[i], count);
    }
    const uint32_t last = dperf_channel_count(rank) - 1;
    const uint64_t off_core_ns = rank->has_off_core ? dperf_series_take(&series[last], &positions[last], count) : 0;
    return (dperf_timing){
        .off_core_ns = off_core_ns,
        .signature = visit->signature,
        .compute_ns =
            off_core_ns + dperf_series_take(&series[DPERF_CHANNEL_COMPUTE], &positions[DPERF_CHANNEL_COMPUTE], count),
        .call_ns = dperf_series_take(&series[DPERF_CHANNEL_CALL], &positions[DPERF_CHANNEL_CALL], count),
        .skip_count = visit->skip_count,
        .skips = visit->skips,
        .counter_count = rank->counter_count,
        .counters = cursor->counters};
}

const dperf_step *dperf_cursor_next(dperf_cursor *cursor)
{
    const dperf_decoded_rank *const rank = cursor->rank;
    if (cursor->places.position == rank->place_grammar.length) {
        return NULL;
    }
    cursor->step.event = rank->events[dperf_walk_next(&cursor->events)];
    cursor->step.timing = take_times(cursor, &rank->visits[dperf_walk_next(&cursor->places)], 1);
    return &cursor->step;
}

uint64_t dperf_cursor_position(const dperf_cursor *cursor)
{
    return cursor->places.position;
}

uint32_t dperf_cursor_repeats(const dperf_cursor *cursor, dperf_repeat *repeats, uint32_t capacity)
{
    const dperf_walk *const walk = &cursor->events;
    uint32_t count = 0;
    for (const dperf_walk_frame *frame = walk->frames; frame < walk->frames + walk->depth && count < capacity;
         frame++) {
        if (frame->symbol->count > 1) {
            repeats[count++] =
                (dperf_repeat){frame->start, dperf_symbol_length(walk->grammar, frame->symbol), frame->symbol->count};
        }
    }
    return count;
}

typedef struct {
    dperf_cursor *cursor;
    dperf_totals *totals;
    bool by_stretch;
} passage;

static void pass_visits(void *context, uint32_t terminal, uint64_t count)
{
    const passage *const pass = context;
    const dperf_visit *const visit = &pass->cursor->rank->visits[terminal];
    const dperf_timing sums = take_times(pass->cursor, visit, count);
    dperf_totals *const totals = &pass->totals[pass->by_stretch ? visit->signature : 0];
    totals->steps += count;
    totals->compute_ns += sums.compute_ns;
    totals->off_core_ns += sums.off_core_ns;
    totals->call_ns += sums.call_ns;
    totals->skipped_ns += visit->skipped_ns * (double)count;
}

static void pass_steps(passage pass, uint64_t steps)
{
    dperf_cursor *const cursor = pass.cursor;
    const uint64_t from = cursor->places.position;
    const uint64_t left = cursor->rank->place_grammar.length - from;
    const uint64_t to = from + (steps < left ? steps : left);
    if (to - from <= SHORT_SKIP) {
        while (cursor->places.position < to) {
            pass_visits(&pass, dperf_walk_next(&cursor->places), 1);
        }
    } else {
        dperf_grammar_count(&cursor->rank->place_grammar, from, to, pass_visits, &pass);
        dperf_walk_seek(&cursor->places, to);
    }
    dperf_walk_seek(&cursor->events, to);
}

dperf_totals dperf_cursor_skip(dperf_cursor *cursor, uint64_t steps)
{
    dperf_totals totals = {0};
    pass_steps((passage){cursor, &totals, false}, steps);
    return totals;
}

void dperf_cursor_skip_stretches(dperf_cursor *cursor, uint64_t steps, dperf_totals totals[DPERF_MAX_SIGNATURES + 1])
{
    memset(totals, 0, (DPERF_MAX_SIGNATURES + 1) * sizeof *totals);
    pass_steps((passage){cursor, totals, true}, steps);
}

void dperf_cursor_seek(dperf_cursor *cursor, uint64_t position)
{
    if (position < cursor->places.position) {
        memset(cursor->positions, 0, positions_size(cursor->rank));
        dperf_walk_seek(&cursor->places, 0);
    }
    dperf_cursor_skip(cursor, position - cursor->places.position);
}

void dperf_cursor_copy(dperf_cursor *to, const dperf_cursor *from)
{
    memmove(to->positions, from->positions, positions_size(from->rank));
    dperf_walk_seek(&to->places, from->places.position);
    dperf_walk_seek(&to->events, from->events.position);
}

#include "predictor/replay/jump/loops.h"

enum {
    MAX_NESTING = 16,
    MAX_LEAD_ROUNDS = 4 /* by which the ranks' grammars may start one loop apart */
};

/* A rank's long repeat. Collectives are counted because they tell which rounds of different ranks go together. */
typedef struct {
    dperf_repeat repeat;
    uint64_t collectives_before;
    uint64_t collectives_per_round;
} candidate;

typedef DPERF_ARRAY(candidate) candidates;

static bool is_collective(const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    return dperf_kind_is_collective(kind) || kind == DPERF_KIND_WIN_FENCE;
}

/* The outermost repeat with enough whole rounds from the cursor on. */
static bool find_repeat(const dperf_cursor *cursor, uint64_t least_rounds, dperf_repeat *found)
{
    const uint64_t position = dperf_cursor_position(cursor);
    dperf_repeat repeats[MAX_NESTING];
    const uint32_t count = dperf_cursor_repeats(cursor, repeats, MAX_NESTING);
    for (const dperf_repeat *repeat = repeats; repeat != repeats + count; repeat++) {
        *found = (dperf_repeat){position, repeat->length,
                                (repeat->start + repeat->length * repeat->rounds - position) / repeat->length};
        if (found->rounds >= least_rounds) {
            return true;
        }
    }
    return false;
}

static void list_candidates(const dperf_trace *trace, uint32_t rank, uint64_t least_rounds, candidates *list)
{
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    uint64_t collectives = 0;
    while (dperf_cursor_position(cursor) < dperf_trace_step_count(trace, rank)) {
        candidate found = {.collectives_before = collectives};
        if (!find_repeat(cursor, least_rounds, &found.repeat)) {
            collectives += is_collective(&dperf_cursor_next(cursor)->event);
            continue;
        }
        bool priceable = true;
        for (uint64_t i = 0; i < found.repeat.length; i++) {
            const dperf_event *const event = &dperf_cursor_next(cursor)->event;
            found.collectives_per_round += is_collective(event);
            /* Sums over skipped steps do not tell the time of such a call apart, unless it is the same in each round.
             */
            priceable = priceable && (!dperf_keeps_measured_time(event) || dperf_trace_run(trace)->extrapolated);
        }
        if (priceable) {
            DPERF_PUSH(*list, found);
        }
        collectives += found.collectives_per_round * found.repeat.rounds;
        dperf_cursor_seek(cursor, found.repeat.start + found.repeat.length * found.repeat.rounds);
    }
    dperf_cursor_close(cursor);
}

/* Where one rank's round is several of another's, makes all rounds as long as the longest. */
static void equalise_rounds(candidate *members, uint32_t ranks)
{
    uint64_t fewest = UINT64_MAX;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        fewest = members[rank].repeat.rounds < fewest ? members[rank].repeat.rounds : fewest;
    }
    for (candidate *member = members; member != members + ranks; member++) {
        const uint64_t merged = (member->repeat.rounds + fewest / 2) / fewest;
        member->repeat.length *= merged;
        member->repeat.rounds /= merged;
        member->collectives_per_round *= merged;
    }
}

static void start_after_collective(const dperf_trace *trace, uint32_t rank, uint64_t number, candidate *member)
{
    dperf_repeat *const repeat = &member->repeat;
    const uint64_t end = repeat->start + repeat->length * repeat->rounds;
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    dperf_cursor_seek(cursor, repeat->start);
    for (uint64_t seen = member->collectives_before; seen <= number;) {
        seen += is_collective(&dperf_cursor_next(cursor)->event);
    }
    repeat->start = dperf_cursor_position(cursor);
    repeat->rounds = (end - repeat->start) / repeat->length;
    dperf_cursor_close(cursor);
}

/* Lets every rank's rounds begin just after the same collective, where the ranks are most nearly in step. */
static void align_rounds(const dperf_trace *trace, candidate *members, uint32_t ranks)
{
    const uint64_t per_round = members[0].collectives_per_round;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
    for (const candidate *member = members; member != members + ranks; member++) {
        if (member->collectives_per_round != per_round || member->repeat.rounds <= MAX_LEAD_ROUNDS) {
            return;
        }
        earliest = member->collectives_before < earliest ? member->collectives_before : earliest;
        latest = member->collectives_before > latest ? member->collectives_before : latest;
    }
    for (uint32_t rank = 0; latest - earliest < MAX_LEAD_ROUNDS * per_round && rank < ranks; rank++) {
        start_after_collective(trace, rank, latest, &members[rank]);
    }
}

static dperf_common_loop join(const dperf_trace *trace, const candidates *lists, size_t index)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    candidate *const members = dperf_alloc(ranks, sizeof *members);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        members[rank] = lists[rank].items[index];
    }
    equalise_rounds(members, ranks);
    align_rounds(trace, members, ranks);
    dperf_common_loop loop = {UINT64_MAX, dperf_alloc(ranks, sizeof *loop.parts)};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const dperf_repeat *const repeat = &members[rank].repeat;
        loop.parts[rank] = (dperf_loop_part){repeat->start, repeat->length};
        loop.rounds = repeat->rounds < loop.rounds ? repeat->rounds : loop.rounds;
    }
    free(members);
    return loop;
}

void dperf_find_common_loops(const dperf_trace *trace, uint64_t least_rounds, dperf_common_loops *loops)
{
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    candidates *const lists = dperf_alloc(ranks, sizeof *lists);
    bool alike = true;
    for (uint32_t rank = 0; alike && rank < ranks; rank++) {
        list_candidates(trace, rank, least_rounds, &lists[rank]);
        alike = lists[rank].count > 0 && lists[rank].count == lists[0].count;
    }
    for (size_t index = 0; alike && index < lists[0].count; index++) {
        DPERF_PUSH(*loops, join(trace, lists, index));
        if (loops->items[loops->count - 1].rounds < least_rounds) {
            free(loops->items[--loops->count].parts);
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        free(lists[rank].items);
    }
    free(lists);
}

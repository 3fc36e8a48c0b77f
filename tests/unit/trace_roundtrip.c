/* Random programs go through the grammar, the merge and the file, and are compared with a plain list of their steps. */
#include "tests/unit/trace_fixture.h"

#include <string.h>

enum {
    RANKS = 3,
    COUNTERS = 2,
    LONGEST_LIST = 6
};

/* A step is a function of these two numbers. */
typedef struct {
    uint64_t event;
    uint64_t timing;
} step_seed;

typedef DPERF_ARRAY(step_seed) script;

typedef struct {
    dperf_step step;
    dperf_request_ref requests[LONGEST_LIST];
    uint64_t sizes[2][LONGEST_LIST];
    int32_t members[LONGEST_LIST];
    dperf_skip skips[2];
    uint64_t counters[COUNTERS];
} whole_step;

/* Small numbers, and those at the edges of each width. */
static uint64_t any_number(uint64_t *state)
{
    static const uint64_t edges[] = {UINT64_MAX, UINT64_MAX - 2, INT64_MAX, INT32_MAX, UINT64_C(1) << 31, 1 << 20};
    return random_below(state, 4) ? random_below(state, 5) : edges[random_below(state, DPERF_COUNT(edges))];
}

static dperf_side any_side(uint64_t *state)
{
    dperf_side side = {.rank = (int32_t)any_number(state)};
    side.tag = (int32_t)any_number(state);
    side.bytes = any_number(state);
    return side;
}

static void make_event(whole_step *made, uint64_t state)
{
    dperf_event *const event = &made->step.event;
    *event = plain_event((dperf_call)random_below(&state, DPERF_CALL_COUNT), 0);
    uint32_t *const numbers[] = {&event->flags, &event->comm, &event->created, &event->fan_out};
    uint32_t *const counts[] = {&event->request_count, &event->send_size_count, &event->receive_size_count,
                                &event->member_count};
    for (size_t i = 0; i < DPERF_COUNT(numbers); i++) {
        *numbers[i] = (uint32_t)any_number(&state);
        *counts[i] = random_below(&state, 3) ? 0 : (uint32_t)random_below(&state, LONGEST_LIST + 1);
    }
    event->created = event->call == DPERF_MPI_Pcontrol ? 0 : event->created;
    event->site = (uint32_t)random_below(&state, FIXTURE_SITES + 1);
    event->root = (int32_t)any_number(&state);
    event->send = any_side(&state);
    event->receive = any_side(&state);
    for (size_t i = 0; i < LONGEST_LIST; i++) {
        made->requests[i].id = (uint32_t)any_number(&state);
        made->requests[i].cancelled = (uint32_t)random_below(&state, 2);
        made->requests[i].matched = any_side(&state);
        made->sizes[0][i] = any_number(&state);
        made->sizes[1][i] = any_number(&state);
        made->members[i] = (int32_t)any_number(&state);
    }
    event->requests = made->requests;
    event->send_sizes = made->sizes[0];
    event->receive_sizes = made->sizes[1];
    event->members = made->members;
}

static const dperf_step *make_step(whole_step *made, step_seed seed)
{
    make_event(made, seed.event);
    dperf_timing *const timing = &made->step.timing;
    *timing = (dperf_timing){.skips = made->skips, .counter_count = COUNTERS, .counters = made->counters};
    timing->compute_ns = random_below(&seed.timing, UINT64_C(1) << seed.timing % 36);
    timing->call_ns = random_below(&seed.timing, 5000);
    timing->skip_count = (uint32_t)random_below(&seed.timing, 3);
    for (size_t i = 0; i < 2; i++) {
        made->skips[i].estimate = (uint32_t)random_below(&seed.timing, FIXTURE_ESTIMATES);
        made->skips[i].units = random_below(&seed.timing, 3);
        made->counters[i] = random_below(&seed.timing, 100) / 98;
    }
    return &made->step;
}

static bool same_list(const void *one, const void *other, size_t size)
{
    return !size || memcmp(one, other, size) == 0;
}

static bool same_event(const dperf_event *a, const dperf_event *b)
{
    return a->call == b->call && a->flags == b->flags && a->site == b->site && a->comm == b->comm &&
           a->created == b->created && a->root == b->root && a->fan_out == b->fan_out &&
           same_list(&a->send, &b->send, sizeof a->send) && same_list(&a->receive, &b->receive, sizeof a->receive) &&
           a->request_count == b->request_count && a->send_size_count == b->send_size_count &&
           a->receive_size_count == b->receive_size_count && a->member_count == b->member_count &&
           same_list(a->requests, b->requests, a->request_count * sizeof *a->requests) &&
           same_list(a->send_sizes, b->send_sizes, a->send_size_count * sizeof *a->send_sizes) &&
           same_list(a->receive_sizes, b->receive_sizes, a->receive_size_count * sizeof *a->receive_sizes) &&
           same_list(a->members, b->members, a->member_count * sizeof *a->members);
}

static bool same_skips(const dperf_timing *a, const dperf_timing *b)
{
    bool same = a->skip_count == b->skip_count;
    for (uint32_t i = 0; same && i < a->skip_count; i++) {
        same = a->skips[i].estimate == b->skips[i].estimate && a->skips[i].units == b->skips[i].units;
    }
    return same;
}

static bool same_times(const dperf_timing *a, const dperf_timing *b)
{
    return a->compute_ns == b->compute_ns && a->call_ns == b->call_ns && a->counter_count == b->counter_count &&
           same_list(a->counters, b->counters, a->counter_count * sizeof *a->counters);
}

/* Nested loops over a few events, which now and then leave a round early or make a call of their own. */
static void add_code(script *steps, uint64_t code, uint64_t *chance, uint32_t depth, uint64_t alphabet)
{
    for (uint64_t statements = 1 + random_below(&code, 4); statements && random_below(chance, 200); statements--) {
        const uint64_t rounds = 1 + random_below(&code, 7) + (random_below(chance, 30) == 0);
        if (depth && random_below(&code, 3)) {
            for (uint64_t round = 0; round < rounds && steps->count < 5000; round++) {
                add_code(steps, ~code, chance, depth - 1, alphabet);
            }
        } else {
            const uint64_t event = random_below(&code, alphabet);
            DPERF_PUSH(*steps, {random_below(chance, 100) ? event : *chance, *chance});
        }
    }
}

static void run_script(dperf_writer *writer, uint32_t rank, void *scripts)
{
    whole_step made;
    DPERF_EACH (seed, ((script *)scripts)[rank]) {
        dperf_writer_append(writer, make_step(&made, *seed));
    }
}

static void add_step(dperf_totals *totals, const dperf_timing *timing)
{
    totals->steps++;
    totals->compute_ns += timing->compute_ns;
    totals->call_ns += timing->call_ns;
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        totals->skipped_ns += (double)(timing->skips[i].units * (timing->skips[i].estimate + 1));
    }
}

static bool same_totals(dperf_totals a, dperf_totals b)
{
    return a.steps == b.steps && a.compute_ns == b.compute_ns && a.call_ns == b.call_ns && a.skipped_ns == b.skipped_ns;
}

static void add_count(void *total, const dperf_event *event, uint64_t count)
{
    *(uint64_t *)total += count * (event->site + 1);
}

static void check_steps(const dperf_trace *trace, uint32_t rank, const script *steps, bool exact_times)
{
    dperf_cursor *const cursor = dperf_cursor_open(trace, rank);
    dperf_totals written = {0};
    dperf_totals read = {0};
    uint64_t weighted = 0;
    uint64_t counter_balance = 0;
    bool same = true;
    DPERF_EACH (seed, *steps) {
        whole_step made;
        const dperf_step *const expected = make_step(&made, *seed);
        const dperf_step *const step = dperf_cursor_next(cursor);
        if (!(same = same && step && same_event(&step->event, &expected->event) &&
                     same_skips(&step->timing, &expected->timing) &&
                     (!exact_times || same_times(&step->timing, &expected->timing)))) {
            break;
        }
        add_step(&written, &expected->timing);
        add_step(&read, &step->timing);
        add_count(&weighted, &expected->event, 1);
        counter_balance += step->timing.counters[1] - expected->timing.counters[1];
    }
    CU_ASSERT(same);
    CU_ASSERT_PTR_NULL(dperf_cursor_next(cursor));
    CU_ASSERT(same_totals(read, written));
    CU_ASSERT(same_totals(dperf_trace_totals(trace, rank), written));
    CU_ASSERT_EQUAL(counter_balance, 0);
    uint64_t counted = 0;
    dperf_trace_each_event(trace, rank, add_count, &counted);
    CU_ASSERT_EQUAL(counted, weighted);
    dperf_cursor_close(cursor);
}

static void check_repeats(const dperf_cursor *cursor, const script *steps)
{
    dperf_repeat repeats[8];
    const uint64_t position = dperf_cursor_position(cursor);
    for (uint32_t i = dperf_cursor_repeats(cursor, repeats, DPERF_COUNT(repeats)); i--;) {
        const uint64_t end = repeats[i].start + repeats[i].length * repeats[i].rounds;
        bool holds = repeats[i].start <= position && position < end && end <= steps->count && repeats[i].rounds >= 2;
        for (uint64_t at = repeats[i].start + repeats[i].length; holds && at < end; at++) {
            holds = steps->items[at].event == steps->items[at - repeats[i].length].event;
        }
        CU_ASSERT(holds);
    }
}

/* One cursor leaps about, and another walks the same stretches. */
static void check_skips(const dperf_trace *trace, uint32_t rank, const script *steps, uint64_t *chance)
{
    dperf_cursor *const leaper = dperf_cursor_open(trace, rank);
    for (int leap = 0; leap < 4; leap++) {
        const uint64_t from = random_below(chance, steps->count + 1);
        const uint64_t distance = random_below(chance, leap % 2 ? 40 : steps->count + 2);
        dperf_cursor *const walker = dperf_cursor_open(trace, rank);
        dperf_totals walked = {0};
        for (uint64_t at = 0; at < from + distance && at < steps->count; at++) {
            const dperf_step *const step = dperf_cursor_next(walker);
            if (at >= from) {
                add_step(&walked, &step->timing);
            }
        }
        dperf_cursor_seek(leaper, from);
        check_repeats(leaper, steps);
        CU_ASSERT(same_totals(dperf_cursor_skip(leaper, distance), walked));
        check_repeats(walker, steps);
        const dperf_step *const one = dperf_cursor_next(leaper);
        const dperf_step *const other = dperf_cursor_next(walker);
        CU_ASSERT(one && other ? same_event(&one->event, &other->event) && same_times(&one->timing, &other->timing)
                               : one == other);
        dperf_cursor_close(walker);
    }
    dperf_cursor_close(leaper);
}

static void check_scripts(script *scripts, uint32_t ranks, bool exact_times, uint64_t *chance)
{
    const dperf_writer_options options = {.ranks = ranks, .counter_count = COUNTERS, .exact_times = exact_times};
    dperf_trace *const trace = make_trace(options, run_script, scripts, NULL);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        CU_ASSERT_EQUAL(dperf_trace_step_count(trace, rank), scripts[rank].count);
        check_steps(trace, rank, &scripts[rank], exact_times);
        check_skips(trace, rank, &scripts[rank], chance);
        free(scripts[rank].items);
    }
    dperf_trace_close(trace);
}

static void random_programs_come_back(void)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        script scripts[RANKS] = {0};
        uint64_t chance = 0;
        for (uint32_t rank = 0; rank < RANKS; rank++) {
            /* The first and the last rank run alike, and so share their grammars. */
            chance = 2 * seed + rank % 2;
            add_code(&scripts[rank], seed, &chance, (uint32_t)(1 + seed % 6), 2 + seed % 9);
        }
        check_scripts(scripts, RANKS, seed % 2, &chance);
    }
}

static void strings_of_few_letters_come_back(void)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        script steps = {0};
        uint64_t chance = seed;
        while (steps.count < seed * 30) {
            DPERF_PUSH(steps, {random_below(&chance, 1 + seed % 4), steps.count});
        }
        check_scripts(&steps, 1, seed % 2, &chance);
    }
}

/* Enough to make the writer start its dictionary afresh, between two loops. */
static void a_long_irregular_run_comes_back(void)
{
    script steps = {0};
    uint64_t chance = 1;
    while (steps.count < 160000) {
        const bool regular = steps.count < 1000 || steps.count > 150000;
        DPERF_PUSH(steps, {regular ? steps.count % 7 : steps.count, steps.count % 5});
    }
    check_scripts(&steps, 1, false, &chance);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(random_programs_come_back), UNIT_TEST(strings_of_few_letters_come_back),
                            UNIT_TEST(a_long_irregular_run_comes_back), CU_TEST_INFO_NULL};

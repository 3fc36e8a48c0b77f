#include "common/trace/store/decoded.h"

#include "common/trace/store/event_codec.h"
#include "common/trace/store/metadata_codec.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Where a rank's section of one column is, and the first rank that has it. */
typedef struct {
    dperf_input bytes;
    uint32_t owner;
} shared_section;

typedef struct {
    dperf_trace *trace;
    shared_section *columns[DPERF_COLUMN_COUNT];
    dperf_member_pool members;
    double gain;
} decoder;

static shared_section *read_column(dperf_input *content, uint32_t ranks, dperf_arena *arena)
{
    dperf_require(content, ranks <= content->end - content->at);
    shared_section *const sections = dperf_arena_take(arena, content, ranks, sizeof *sections);
    for (uint32_t rank = 0; rank < ranks && !content->failed; rank++) {
        const uint32_t distance = dperf_get_index(content, rank + 1);
        sections[rank] = distance ? sections[rank - distance] : (shared_section){dperf_get_section(content), rank};
    }
    return sections;
}

static dperf_grammar *grammar_of(const decoder *in, uint32_t rank, dperf_column column)
{
    dperf_decoded_rank *const decoded = &in->trace->ranks[rank];
    return column == DPERF_COLUMN_EVENT_GRAMMAR ? &decoded->event_grammar : &decoded->place_grammar;
}

static bool decode_grammar(const decoder *in, uint32_t rank, dperf_column column)
{
    shared_section section = in->columns[column][rank];
    if (section.owner != rank) {
        *grammar_of(in, rank, column) = *grammar_of(in, section.owner, column);
        return true;
    }
    return dperf_grammar_decode(grammar_of(in, rank, column), &section.bytes, &in->trace->arena);
}

static bool decode_events(decoder *in, uint32_t rank)
{
    dperf_decoded_rank *const decoded = &in->trace->ranks[rank];
    const uint32_t count = decoded->event_grammar.terminal_count;
    decoded->events =
        dperf_events_decode(in->columns[DPERF_COLUMN_EVENTS][rank].bytes, count, rank, &in->members, &in->trace->arena);
    for (uint32_t i = 0; decoded->events && i < count; i++) {
        const dperf_event *const event = &decoded->events[i];
        if (event->site > decoded->info.sites.count ||
            (dperf_calls[event->call].kind == DPERF_KIND_MARK && event->created > decoded->info.regions.count)) {
            return false;
        }
    }
    return decoded->events != NULL;
}

static void decode_skips(dperf_visit *visit, const dperf_rank_info *info, dperf_input *input, dperf_arena *arena)
{
    visit->skip_count = dperf_get_count(input);
    dperf_skip *const skips = dperf_arena_take(arena, input, visit->skip_count, sizeof *skips);
    for (uint32_t i = 0; skips && i < visit->skip_count; i++) {
        /* A rank that was cut short may not have priced all that it skipped. */
        skips[i].estimate = dperf_get_index(input, info->complete ? info->block_table.estimates.count : UINT64_MAX);
        skips[i].units = dperf_get_unsigned(input);
    }
    if (!input->failed) {
        visit->skips = skips;
        visit->skipped_ns = dperf_skipped_ns(info, &(dperf_timing){.skip_count = visit->skip_count, .skips = skips});
        dperf_require(input, visit->skipped_ns <= (double)UINT64_MAX);
    }
}

/* The position at which each terminal first occurs. The caller frees it. */
static uint64_t *first_positions(const dperf_grammar *grammar)
{
    const size_t count = (size_t)grammar->terminal_count + grammar->rule_count;
    uint64_t *const terminals = memset(dperf_alloc(count, sizeof *terminals), 0xff, count * sizeof *terminals);
    uint64_t *const rules = terminals + grammar->terminal_count;
    for (uint32_t rule = grammar->rule_count; rule-- > 0;) {
        const uint64_t start = rule + 1 == grammar->rule_count ? 0 : rules[rule];
        const dperf_symbol *const body = grammar->rules[rule].body;
        for (uint32_t i = 0; start != UINT64_MAX && i < grammar->rules[rule].size; i++) {
            uint64_t *const first = &(body[i].is_rule ? rules : terminals)[body[i].number];
            const uint64_t position = start + (i > 0 ? body[i - 1].end : 0);
            *first = position < *first ? position : *first;
        }
    }
    return terminals;
}

static uint32_t signature_between(const dperf_signatures *signatures, uint32_t from_site, uint32_t to_site)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < signatures->count && i < DPERF_MAX_SIGNATURES; i++) {
        const dperf_signature *const signature = &signatures->items[i];
        if (signature->from_site == from_site && signature->to_site == to_site) {
            return i + 1;
        }
        found = !signature->from_site && !signature->to_site ? i + 1 : found;
    }
    return found;
}

/* A place lies between the same two sites each time. */
static void find_signatures(const dperf_decoded_rank *decoded, dperf_visit *visits)
{
    uint64_t *const firsts = first_positions(&decoded->place_grammar);
    dperf_walk walk = dperf_walk_start(&decoded->event_grammar);
    for (uint32_t i = 0; i < decoded->place_grammar.terminal_count; i++) {
        if (firsts[i] > 0 && firsts[i] < decoded->event_grammar.length) {
            dperf_walk_seek(&walk, firsts[i] - 1);
            const uint32_t from_site = decoded->events[dperf_walk_next(&walk)].site;
            const uint32_t to_site = decoded->events[dperf_walk_next(&walk)].site;
            visits[i].signature = signature_between(&decoded->info.signatures, from_site, to_site);
        }
    }
    dperf_walk_free(&walk);
    free(firsts);
}

static bool decode_visits(dperf_decoded_rank *decoded, dperf_input input, dperf_arena *arena)
{
    const uint32_t count = decoded->place_grammar.terminal_count;
    dperf_visit *const visits = dperf_arena_take(arena, &input, count, sizeof *visits);
    for (uint32_t i = 0; i < count && !input.failed; i++) {
        visits[i].place = dperf_get_index(&input, (uint64_t)decoded->place_count + 1);
        decoded->place_count += visits[i].place == decoded->place_count;
        decode_skips(&visits[i], &decoded->info, &input, arena);
    }
    if (!input.failed && decoded->info.signatures.count > 0) {
        find_signatures(decoded, visits);
    }
    decoded->visits = visits;
    return dperf_input_consumed(&input);
}

static bool decode_series(dperf_decoded_rank *decoded, double gain, dperf_input input, dperf_arena *arena)
{
    if (input.at == input.end) {
        return decoded->place_count == 0;
    }
    const uint32_t extras = dperf_get_index(&input, 2 * (uint64_t)DPERF_HAS_OFF_CORE);
    decoded->has_off_core = extras >= DPERF_HAS_OFF_CORE;
    decoded->counter_count = extras % DPERF_HAS_OFF_CORE;
    dperf_require(&input, decoded->counter_count <= DPERF_MAX_COUNTERS);
    const uint32_t channels = dperf_channel_count(decoded);
    const uint64_t count = (uint64_t)decoded->place_count * channels;
    dperf_require(&input, count <= (uint64_t)(input.end - input.at));
    dperf_series *const series = dperf_arena_take(arena, &input, count, sizeof *series);
    uint64_t *const lengths = dperf_alloc(decoded->place_count, sizeof *lengths);
    for (uint32_t i = 0; i < decoded->place_grammar.terminal_count; i++) {
        lengths[decoded->visits[i].place] += decoded->place_grammar.occurrences[i];
    }
    uint64_t ns = 0;
    for (uint64_t i = 0; i < count && !input.failed; i++) {
        dperf_series_decode(&series[i], lengths[i / channels], i % channels == DPERF_CHANNEL_COMPUTE ? gain : 1, &input,
                            arena);
        const bool is_counter = i % channels - DPERF_FIRST_COUNTER < decoded->counter_count;
        dperf_require(&input, is_counter || !__builtin_add_overflow(ns, series[i].total, &ns));
    }
    free(lengths);
    decoded->series = series;
    /* It was measured without the gain, and is about half the pattern's deviations and half the true ones. */
    decoded->compute_error_ns = (uint64_t)fmin((double)dperf_get_unsigned(&input) * (1 + gain) / 2, (double)INT64_MAX);
    return dperf_input_consumed(&input);
}

/* A rank with the same times as an earlier one, as most ranks of an extrapolated trace have, shares their memory. */
static bool share_times(const decoder *in, uint32_t rank)
{
    static const dperf_column columns[] = {DPERF_COLUMN_INFO, DPERF_COLUMN_PLACE_GRAMMAR, DPERF_COLUMN_PLACES};
    const uint32_t owner = in->columns[DPERF_COLUMN_SERIES][rank].owner;
    bool is_same = owner != rank;
    for (size_t i = 0; i < DPERF_COUNT(columns); i++) {
        is_same &= in->columns[columns[i]][rank].owner == in->columns[columns[i]][owner].owner;
    }
    if (is_same) {
        dperf_decoded_rank *const decoded = &in->trace->ranks[rank];
        const dperf_decoded_rank own = *decoded;
        *decoded = in->trace->ranks[owner];
        decoded->event_grammar = own.event_grammar;
        decoded->events = own.events;
    }
    return is_same;
}

/* Returns what is wrong with the rank, or NULL. */
static const char *decode_rank(decoder *in, uint32_t rank)
{
    dperf_decoded_rank *const decoded = &in->trace->ranks[rank];
    dperf_arena *const arena = &in->trace->arena;
    const shared_section info = in->columns[DPERF_COLUMN_INFO][rank];
    if (info.owner != rank) {
        decoded->info = in->trace->ranks[info.owner].info;
    } else if (!dperf_rank_info_decode(&decoded->info, info.bytes, arena)) {
        return "description";
    }
    if (in->trace->run.complete && !decoded->info.complete) {
        return "description";
    }
    if (!decode_grammar(in, rank, DPERF_COLUMN_EVENT_GRAMMAR) ||
        !decode_grammar(in, rank, DPERF_COLUMN_PLACE_GRAMMAR) ||
        decoded->event_grammar.length != decoded->place_grammar.length) {
        return "grammar";
    }
    if (!decode_events(in, rank)) {
        return "list of events";
    }
    if (share_times(in, rank)) {
        return NULL;
    }
    if (!decode_visits(decoded, in->columns[DPERF_COLUMN_PLACES][rank].bytes, arena)) {
        return "skipped work";
    }
    return decode_series(decoded, in->gain, in->columns[DPERF_COLUMN_SERIES][rank].bytes, arena) ? NULL : "timing";
}

static bool decode_content(decoder *in, dperf_error *error)
{
    dperf_trace *const trace = in->trace;
    dperf_input content = dperf_input_over(trace->content.items, trace->content.count);
    if (!dperf_run_info_decode(&trace->run, dperf_get_section(&content), &trace->arena) || !trace->run.ranks) {
        return dperf_fail(error, "is damaged: the description of its run is not valid; record it again");
    }
    if (trace->run.ranks > DPERF_MAX_RANKS) {
        return dperf_fail(error, "has %u ranks, and the limit is %d", trace->run.ranks, DPERF_MAX_RANKS);
    }
    for (size_t column = 0; column < DPERF_COLUMN_COUNT; column++) {
        in->columns[column] = read_column(&content, trace->run.ranks, &trace->arena);
    }
    in->gain = content.at < content.end ? dperf_get_index(&content, DPERF_MOST_GAIN + 1) / (double)DPERF_UNIT_GAIN : 1;
    /* What follows is for later releases. */
    trace->ranks = dperf_arena_take(&trace->arena, &content, trace->run.ranks, sizeof *trace->ranks);
    if (!trace->ranks) {
        return dperf_fail(error, "is damaged: some of its ranks are missing; record it again");
    }
    for (uint32_t rank = 0; rank < trace->run.ranks; rank++) {
        const char *const fault = decode_rank(in, rank);
        if (fault) {
            return dperf_fail(error, "is damaged: the %s of rank %u is not valid; record it again", fault, rank);
        }
    }
    return true;
}

dperf_trace *dperf_trace_decode(dperf_bytes content, uint64_t allowance, dperf_error *error)
{
    decoder in = {.trace = dperf_alloc(1, sizeof(dperf_trace))};
    in.trace->content = content;
    in.trace->arena.allowance = allowance;
    const bool decoded = decode_content(&in, error);
    dperf_member_pool_free(&in.members);
    if (decoded) {
        return in.trace;
    }
    if (in.trace->arena.exceeded) {
        dperf_fail(error, "would take more than the limit of %" PRIu64 " bytes of memory", allowance);
    } else if (in.trace->arena.unknown_call) {
        dperf_fail(error, "has the call %.64s, which this dperf does not know; use a newer dperf",
                   in.trace->arena.unknown_call);
    }
    dperf_trace_close(in.trace);
    return NULL;
}

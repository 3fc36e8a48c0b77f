#include "instrumenter/c/rewrite.h"

#include "common/base/hash.h"
#include "common/protocol/hooks.h"
#include "instrumenter/safety/summary/marks.h"

#include <inttypes.h>
#include <stdio.h>

#define QUOTED(...) #__VA_ARGS__
#define EXPANDED(...) QUOTED(__VA_ARGS__)

typedef enum {
    PLAIN,   /* loops as written */
    GUARDED, /* loops that the runtime can hand out */
    MARKED
} style;

typedef struct {
    const dperf_flat_text *flat;
    const dperf_survey *survey;
    const dperf_file_summary *summary;
    bool is_cxx;
    uint32_t *record_of; /* for each loop, its place among those that are rewritten */
    dperf_bytes *out;
} writer;

#define PRINT(...) dperf_bytes_printf(state->out, __VA_ARGS__)

/* Makes what follows count as the line that `offset` is on. */
static void continue_at(const writer *state, uint32_t offset)
{
    const dperf_flat_line *const line = dperf_flat_line_at(state->flat, offset);
    if (line->file != DPERF_NONE) {
        PRINT("\n# %" PRIu32 " %s\n", line->line, state->flat->files.items[line->file].spelling);
    }
}

static void copy(const writer *state, uint32_t begin, uint32_t end)
{
    dperf_bytes_add(state->out, state->flat->text.items + begin, end - begin);
}

/* The first site at or after `begin`, or `count`. All kinds of site start with their position. */
static size_t first_from(const void *sites, size_t count, size_t size, uint32_t begin)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        const uint32_t *const position = (const uint32_t *)((const char *)sites + middle * size);
        if (*position < begin) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void write_loop(const writer *state, size_t index, style how);
static void write_condition(const writer *state, size_t index, style how);

static void write_private(const writer *state, size_t index);

/* Of each kind of site that can start where the one around it does, the first that is still to be written. */
typedef struct {
    size_t condition;
    size_t copying;
} first_sites;

/* Writes a range with the sites in it. */
static void write_from(const writer *state, uint32_t begin, uint32_t end, style how, first_sites least)
{
    const dperf_survey *const survey = state->survey;
    while (begin < end) {
        const size_t loop = first_from(survey->loops.items, survey->loops.count, sizeof *survey->loops.items, begin);
        size_t condition =
            first_from(survey->conditions.items, survey->conditions.count, sizeof *survey->conditions.items, begin);
        size_t copying =
            first_from(survey->privates.items, survey->privates.count, sizeof *survey->privates.items, begin);
        condition = condition < least.condition ? least.condition : condition;
        copying = copying < least.copying ? least.copying : copying;
        const uint32_t loop_at = loop < survey->loops.count ? survey->loops.items[loop].begin : end;
        const uint32_t condition_at =
            condition < survey->conditions.count ? survey->conditions.items[condition].begin : end;
        const uint32_t private_at =
            how == MARKED && copying < survey->privates.count ? survey->privates.items[copying].begin : end;
        uint32_t next = loop_at < condition_at ? loop_at : condition_at;
        next = private_at < next ? private_at : next;
        copy(state, begin, next < end ? next : end);
        if (next >= end) {
            return;
        }
        if (next == private_at) {
            write_private(state, copying);
            begin = survey->privates.items[copying].end;
        } else if (next == loop_at) {
            write_loop(state, loop, how);
            begin = survey->loops.items[loop].end;
        } else {
            write_condition(state, condition, how);
            begin = survey->conditions.items[condition].end;
        }
    }
}

static void write_range(const writer *state, uint32_t begin, uint32_t end, style how)
{
    write_from(state, begin, end, how, (first_sites){0});
}

/* Saves the originals before the statement, and puts them back after it. */
static void write_private(const writer *state, size_t index)
{
    const dperf_private_site *const site = &state->survey->privates.items[index];
    PRINT("{");
    DPERF_EACH (name, site->names) {
        PRINT(" char dperf_%zu_%s[sizeof %s]; __builtin_memcpy(dperf_%zu_%s, (void *)&%s, sizeof %s);", index, *name,
              *name, index, *name, *name, *name);
    }
    continue_at(state, site->begin);
    write_from(state, site->begin, site->end, MARKED, (first_sites){.copying = index + 1});
    DPERF_EACH (name, site->names) {
        PRINT(" __builtin_memcpy((void *)&%s, dperf_%zu_%s, sizeof %s);", *name, index, *name, *name);
    }
    PRINT(" }");
}

static void write_condition(const writer *state, size_t index, style how)
{
    const dperf_condition_site *const site = &state->survey->conditions.items[index];
    const bool is_two_sided = site->forcible == 3;
    if (how == MARKED) {
        PRINT(" " DPERF_MARK_CONDITION "(%zu, !!(", index);
    } else if (is_two_sided) {
        PRINT(" (%sdperf_decide(&dperf_conditions[%zu], !!(", state->is_cxx ? "0 != " : "", index);
    } else {
        PRINT(" ((");
    }
    write_from(state, site->begin, site->end, how, (first_sites){.condition = index + 1});
    if (how == MARKED || is_two_sided) {
        PRINT(how == MARKED ? "))" : ")))");
    } else {
        PRINT(") %s dperf_decide(&dperf_conditions[%zu], %d))", site->forcible == 1 ? "&&" : "||", index,
              site->forcible == 1);
    }
}

/* Starts or raises the count of each condition that ends a loop. Returns whether there is any. */
static bool write_counters(const writer *state, size_t loop, bool starts)
{
    const dperf_survey *const survey = state->survey;
    const dperf_loop_site *const site = &survey->loops.items[loop];
    bool any = false;
    for (size_t i = first_from(survey->conditions.items, survey->conditions.count, sizeof *survey->conditions.items,
                               site->begin);
         i < survey->conditions.count && survey->conditions.items[i].begin < site->end; i++) {
        if (survey->conditions.items[i].exits_loop == loop) {
            PRINT(starts ? "%sdperf_start(&dperf_conditions[%zu]); " : "%sdperf_conditions[%zu].count++; ",
                  any ? "" : "{ ", i);
            any = true;
        }
    }
    return any;
}

/* The loop in its own words, with whatever its body needs in that style. */
static void write_as_written(const writer *state, size_t index, style how)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const bool counts = how != MARKED && write_counters(state, index, true);
    if (counts) {
        continue_at(state, site->begin);
    }
    copy(state, site->begin, site->keyword + 1);
    write_range(state, site->keyword + 1, site->body_begin, how);
    const bool is_marked = how == MARKED && site->refusal == DPERF_REASON_NONE;
    if (is_marked) {
        PRINT("{ if (" DPERF_MARK_ITERATION "(%zu)) { " DPERF_MARK_BODY "(); ", index);
    } else if (counts) {
        write_counters(state, index, false);
    }
    write_range(state, site->body_begin, site->body_end, how);
    PRINT("%s", is_marked ? " } }" : counts ? " }" : "");
    write_range(state, site->body_end, site->end, how);
    PRINT("%s", counts ? " }" : "");
}

static void write_trips(const writer *state, const dperf_loop_header *header)
{
    const dperf_induction *const index = &header->inductions.items[0];
    const char *const high = index->descends ? header->tested : header->bound;
    const char *const low = index->descends ? header->bound : header->tested;
    if (header->steps_in_test) {
        PRINT("(%s) > %s", header->tested, header->bound);
    } else {
        PRINT("(%s)", header->test);
    }
    if (!header->has_fixed_step) {
        PRINT(" && (%s) > 0", index->step);
    }
    /* The sums bring both sides to the type in which the test compares them. */
    if (index->is_integer) {
        PRINT(" ? ((unsigned long)((%s) + 0 * (%s)) - (unsigned long)((%s) + 0 * (%s))", high, low, low, high);
    } else {
        PRINT(" ? ((unsigned long)((%s) - (%s))", high, low);
    }
    PRINT("%s) / (unsigned long)(%s) + 1 : 0", header->is_inclusive ? "" : " - 1", index->step ? index->step : "1");
}

/* The last argument of `enter`. */
static void write_key(const writer *state, const dperf_loop_header *header)
{
    PRINT("0UL");
    for (size_t i = 0; i < header->keys.count; i++) {
        PRINT(" + (unsigned long)(%s) * %" PRIu64 "UL", header->keys.items[i], dperf_hash_mix(0, i) | 1);
    }
}

/* Asks the runtime for the way to run the loop. A short innermost loop does not even look whether there is one. */
static void write_entry(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const dperf_loop_header *const header = &site->header;
    const bool counts_first = site->is_innermost && header->has_fixed_step && !site->is_openmp;
    if (!counts_first) {
        PRINT("if (%s.least_trips != ~0UL) ", record);
    }
    PRINT("{ %s { unsigned long dperf_trips%zu = ", header->setup, index);
    write_trips(state, header);
    PRINT("; if (");
    if (counts_first) {
        PRINT("dperf_trips%zu >= %d && ", index, DPERF_LEAST_INNERMOST_TRIPS);
    }
    PRINT("dperf_trips%zu >= %s.least_trips) { if (%s.inputs) { ", index, record, record);
    for (size_t i = 0; i < header->inputs.count; i++) {
        PRINT("%s.inputs[%zu] = (long)(%s); ", record, i, header->inputs.items[i]);
    }
    PRINT("} dperf_way%zu = %s.enter(&%s, dperf_trips%zu, ", index, record, record, index);
    write_key(state, header);
    PRINT("); } } }");
}

/* One thread asks for all. The first barrier waits until the others have read the last answer. */
#define FOR_TEAM(call) "\n#pragma omp barrier\n#pragma omp master\n{ %s.way = " call
#define TEAM_LISTENS "; }\n#pragma omp barrier\n"

/* The threads may share the index, which only their loop makes copying. */
static void write_own_indexes(const writer *state, const dperf_loop_site *site)
{
    for (size_t i = 0; site->is_of_team && !site->header.declares_index && i < site->header.inductions.count; i++) {
        const char *const name = site->header.inductions.items[i].name;
        PRINT("__typeof__(%s) %s; ", name, name);
    }
}

static void write_team_entry(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    PRINT("if (%s.team_asks) { ", record);
    write_own_indexes(state, site);
    PRINT("%s { unsigned long dperf_trips%zu = ", site->header.setup, index);
    write_trips(state, &site->header);
    PRINT("; if (%s.team_asks(&%s, dperf_trips%zu)) {" FOR_TEAM("%s.enter(&%s, dperf_trips%zu, "), record, record,
          index, record, record, record, index);
    write_key(state, &site->header);
    PRINT(")" TEAM_LISTENS "dperf_way%zu = %s.way; } } }", index, record);
}

/* The value of an induction variable at the start of the iteration that the record's `field` names. */
static void write_position(const writer *state, size_t index, size_t variable, const char *record, const char *field)
{
    const dperf_induction *const induction = &state->survey->loops.items[index].header.inductions.items[variable];
    if (induction->is_integer) {
        PRINT("(__typeof__(%s + 0))((unsigned long)", induction->name);
    } else {
        PRINT("(");
    }
    PRINT("dperf_first%zu_%zu %c %s(%s.%s * (unsigned long)(%s)))", index, variable, induction->descends ? '-' : '+',
          induction->is_integer ? "" : "(long)", record, field, induction->step ? induction->step : "1");
}

static void write_body(const writer *state, const dperf_loop_site *site, style how)
{
    if (site->header.element) {
        PRINT("{ %s", site->header.element);
    }
    continue_at(state, site->body_begin);
    write_range(state, site->body_begin, site->body_end, how);
    PRINT("%s", site->header.element ? " }" : "");
    continue_at(state, site->keyword);
}

/* Opens a block, after the loop's setup. */
static void write_first_values(const writer *state, size_t index)
{
    const dperf_loop_header *const header = &state->survey->loops.items[index].header;
    PRINT("%s { ", header->setup);
    for (size_t i = 0; i < header->inductions.count; i++) {
        const char *const name = header->inductions.items[i].name;
        PRINT("__typeof__(%s + 0) dperf_first%zu_%zu = %s; ", name, index, i, name);
    }
}

static void write_move(const writer *state, size_t index, size_t first_variable, const char *record)
{
    const dperf_loop_header *const header = &state->survey->loops.items[index].header;
    for (size_t i = first_variable; i < header->inductions.count; i++) {
        PRINT("%s = ", header->inductions.items[i].name);
        write_position(state, index, i, record, "from");
        PRINT("; ");
    }
}

/* A loop that ends at `dperf_bound`; or else where the user's does, or when `dperf_left` runs out. */
static void write_counted_copy(const writer *state, size_t index, style how)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const dperf_loop_header *const header = &site->header;
    if (site->chunking == DPERF_CHUNKS_BY_BOUND) {
        PRINT("for (; %s %c%s dperf_bound%zu; %s)", header->tested, header->inductions.items[0].descends ? '>' : '<',
              header->is_inclusive ? "=" : "", index, header->increment);
    } else {
        PRINT("for (; (%s) && dperf_left%zu--; %s)", header->test, index, header->increment);
    }
    write_body(state, site, how);
}

/* Moves to the start of a chunk, if there is one, and sets its end. */
static void write_chunk_limits(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const dperf_loop_header *const header = &site->header;
    if (site->chunking == DPERF_CHUNKS_BY_BOUND) {
        PRINT("__typeof__(%s + %s) dperf_bound%zu = %s; ", header->tested, header->bound, index, header->bound);
    } else {
        PRINT("unsigned long dperf_left%zu = ~0UL; ", index);
    }
    PRINT("if (dperf_way%zu >= %d) { ", index, DPERF_WAY_CHUNK);
    write_move(state, index, 0, record);
    if (site->chunking == DPERF_CHUNKS_BY_BOUND) {
        PRINT("if (%s.to != ~0UL) dperf_bound%zu = ", record, index);
        write_position(state, index, 0, record, "to");
        PRINT(" %c %d; } ", header->inductions.items[0].descends ? '+' : '-', header->is_inclusive);
    } else {
        PRINT("dperf_left%zu = %s.to - %s.from; } ", index, record, record);
    }
}

static void write_one_copy(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    write_first_values(state, index);
    PRINT("do { ");
    write_chunk_limits(state, index, record);
    if (site->has_hooked_copy && site->has_plain_copy) {
        PRINT("if (dperf_way%zu == %d) { ", index, DPERF_WAY_INSIDE);
        write_counted_copy(state, index, GUARDED);
        PRINT("} else ");
    }
    PRINT("{");
    continue_at(state, site->begin);
    copy(state, site->begin, site->keyword);
    write_counted_copy(state, index, site->has_plain_copy ? PLAIN : GUARDED);
    PRINT("} } while (__builtin_expect(dperf_way%zu && (dperf_way%zu = %s.next(&%s) * (dperf_way%zu >= %d)), 0)); }",
          index, index, record, record, index, DPERF_WAY_CHUNK);
}

/* Only leaves the indexes where the loop would. */
static void write_skip(const writer *state, size_t index, const char *record)
{
    const dperf_loop_header *const header = &state->survey->loops.items[index].header;
    write_first_values(state, index);
    write_move(state, index, 0, record);
    PRINT("(void)(%s); %s.next(&%s); }", header->test, record, record);
}

static void write_chunks(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const dperf_loop_header *const header = &site->header;
    const dperf_induction *const first = &header->inductions.items[0];
    write_own_indexes(state, site);
    write_first_values(state, index);
    PRINT("do { __typeof__(%s + 0) dperf_from%zu = ", first->name, index);
    write_position(state, index, 0, record, "from");
    PRINT("; ");
    write_move(state, index, 1, record);
    if (site->has_hooked_copy) {
        PRINT("if (dperf_way%zu == %d) { unsigned long dperf_left%zu = %s.to - %s.from; %s = dperf_from%zu; ", index,
              DPERF_WAY_INSIDE, index, record, record, first->name, index);
        write_counted_copy(state, index, GUARDED);
        PRINT("} else ");
    }
    PRINT("{ __typeof__(%s + 0) dperf_stop%zu = ", first->name, index);
    write_position(state, index, 0, record, "to");
    PRINT(";");
    if (site->is_openmp) {
        /* A skipped call starts no threads. */
        PRINT(" %s = dperf_from%zu; if (%s != dperf_stop%zu)", first->name, index, first->name, index);
    }
    continue_at(state, site->begin);
    copy(state, site->begin, site->keyword);
    PRINT("for (%s = dperf_from%zu; %s%s %c dperf_stop%zu; %s)", first->name, index, first->name,
          header->steps_in_test ? "--" : "", first->descends ? '>' : '<', index, header->increment);
    write_body(state, site, PLAIN);
    if (site->is_of_team) {
        PRINT("}" FOR_TEAM("%s.next(&%s)") TEAM_LISTENS "} while (__builtin_expect(%s.way != 0, 0)); }", record, record,
              record, record);
        return;
    }
    /* Taken for a loop, this would make each level's copies seem ten times hotter than the last, and get them the
     * registers. */
    PRINT("} } while (__builtin_expect((dperf_way%zu = %s.next(&%s)) != 0, 0)); }", index, record, record);
}

static void write_two_copies(const writer *state, size_t index, const char *record)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    PRINT("if (dperf_way%zu < %d) {", index, DPERF_WAY_CHUNK);
    continue_at(state, site->begin);
    write_as_written(state, index, PLAIN);
    continue_at(state, site->keyword);
    if (site->is_of_team) {
        PRINT("if (dperf_way%zu) {" FOR_TEAM("%s.next(&%s)") TEAM_LISTENS "} } else if (dperf_way%zu != %d) { ", index,
              record, record, record, index, DPERF_WAY_SKIPPED);
    } else {
        PRINT("if (dperf_way%zu) { %s.next(&%s); } } else { ", index, record, record);
    }
    (site->is_indivisible ? write_skip : write_chunks)(state, index, record);
    PRINT(" }");
}

/* Between marks that show the cost model where it starts, with which inputs, and where it ends. */
static void write_marked_block(const writer *state, size_t index)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const uint64_t id = state->summary->loops.items[index].id;
    continue_at(state, site->keyword);
    PRINT("{ " DPERF_MARK_BLOCK "(%" PRIu64 "UL", id);
    DPERF_EACH (input, site->header.inputs) {
        PRINT(", (long)(%s)", *input);
    }
    PRINT(");");
    continue_at(state, site->begin);
    write_as_written(state, index, MARKED);
    PRINT(" " DPERF_MARK_BLOCK_END "(%" PRIu64 "UL); }", id);
}

/* A kernel runs whole or not at all. */
static void write_call(const writer *state, size_t index, style how)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    const uint32_t record = how == GUARDED ? state->record_of[index] : 0;
    if (how == MARKED) {
        PRINT("{ if (" DPERF_MARK_ITERATION "(%zu)) { " DPERF_MARK_BODY "(); ", index);
    } else if (how == GUARDED) {
        PRINT("{ struct dperf_loop *dperf_call = &dperf_loops[%" PRIu32
              "]; unsigned long dperf_operations = %s; int dperf_way = "
              "dperf_operations >= dperf_call->least_trips && dperf_call->enter ? dperf_call->enter(dperf_call, "
              "dperf_operations, ",
              record, site->header.bound);
        write_key(state, &site->header);
        PRINT(") : 0; if (dperf_way < %d) {", DPERF_WAY_CHUNK);
        continue_at(state, site->begin);
    }
    copy(state, site->begin, site->begin + 1);
    write_range(state, site->begin + 1, site->end, how);
    if (how != PLAIN) {
        PRINT(how == MARKED ? " } }" : " } if (dperf_way) { dperf_call->next(dperf_call); } }");
        continue_at(state, site->end);
    }
}

static void write_loop(const writer *state, size_t index, style how)
{
    const dperf_loop_site *const site = &state->survey->loops.items[index];
    if (site->is_call) {
        write_call(state, index, how);
        return;
    }
    if (how == MARKED && site->refusal == DPERF_REASON_NONE) {
        write_marked_block(state, index);
        return;
    }
    if (how != GUARDED || site->refusal != DPERF_REASON_NONE) {
        write_as_written(state, index, how);
        return;
    }
    char *const record = dperf_format("dperf_loops[%" PRIu32 "]", state->record_of[index]);
    continue_at(state, site->keyword);
    PRINT("{ int dperf_way%zu = 0; ", index);
    (site->is_of_team ? write_team_entry : write_entry)(state, index, record);
    PRINT(" ");
    (site->chunking == DPERF_CHUNKS_APART ? write_two_copies : write_one_copy)(state, index, record);
    PRINT(" }");
    continue_at(state, site->end);
    free(record);
}

void dperf_write_marked(const dperf_flat_text *flat, const dperf_survey *survey, const dperf_file_summary *summary,
                        bool is_cxx, dperf_bytes *output)
{
    const writer *const state = &(writer){flat, survey, summary, is_cxx, NULL, output};
    const char *const truth = is_cxx ? "bool" : "_Bool";
    PRINT("%s __attribute__((nothrow)) %s " DPERF_MARK_ITERATION "(int), " DPERF_MARK_BODY
          "(void), " DPERF_MARK_CONDITION "(int, %s), " DPERF_MARK_BLOCK "(unsigned long, ...), " DPERF_MARK_BLOCK_END
          "(unsigned long);\n",
          is_cxx ? "extern \"C\"" : "", truth, truth);
    write_range(state, 0, (uint32_t)flat->text.count, MARKED);
}

static void write_records(const writer *state, const dperf_file_summary *summary)
{
    uint32_t count = 0;
    PRINT("# 1 \"<dperf>\" 3\n" EXPANDED(DPERF_HOOK_RECORDS) "\n");
    for (size_t i = 0; i < summary->loops.count; i++) {
        if (summary->loops.items[i].refusal == DPERF_REASON_NONE) {
            PRINT("%s{%" PRIu64 "UL, ~0UL, 0, 0, 0, 0, 0, 0, 0, 0, 0}",
                  count ? ",\n"
                        : "static struct dperf_loop dperf_loops[] __attribute__((used, section(\"" DPERF_LOOP_SECTION
                          "\"))) = {\n",
                  summary->loops.items[i].id);
            state->record_of[i] = count++;
        }
    }
    PRINT("%s", count ? "};\n" : "");
    for (size_t i = 0; i < summary->conditions.count; i++) {
        PRINT("%s{%" PRIu64 "UL, 0, 0, 0, 0, 0, 0}",
              i ? ",\n"
                : "static struct dperf_condition dperf_conditions[] __attribute__((used, "
                  "section(\"" DPERF_CONDITION_SECTION "\"))) = {\n",
              summary->conditions.items[i].id);
    }
    if (summary->conditions.count) {
        PRINT("};\nstatic __inline__ __attribute__((unused)) int dperf_decide(const struct dperf_condition "
              "*dperf_hook, int dperf_truth)\n"
              "{ return dperf_hook->armed && *dperf_hook->armed ? dperf_hook->value != (dperf_hook->count >= "
              "dperf_hook->limit) : dperf_truth; }\n"
              "static __inline__ __attribute__((unused)) void dperf_start(struct dperf_condition *dperf_hook)\n"
              "{ if (dperf_hook->start) dperf_hook->start(dperf_hook); dperf_hook->count = 0; }\n");
    }
}

void dperf_write_rewritten(const dperf_flat_text *flat, const dperf_survey *survey, const dperf_file_summary *summary,
                           bool is_cxx, dperf_bytes *output)
{
    const writer *const state =
        &(writer){flat, survey, summary, is_cxx, dperf_alloc(survey->loops.count, sizeof(uint32_t)), output};
    /* The first marker names the file in the debug information. */
    PRINT("# 1 %s\n", flat->files.items[0].spelling);
    write_records(state, summary);
    uint32_t written = 0;
    DPERF_EACH (function, survey->inlined) {
        write_range(state, written, function->begin, GUARDED);
        PRINT("%s__attribute__((always_inline)) ", function->says_inline ? "" : "__inline__ ");
        written = function->begin;
    }
    write_range(state, written, (uint32_t)flat->text.count, GUARDED);
    free(state->record_of);
}

void dperf_write_section(const char *name, const dperf_bytes *encoded, bool retain, dperf_bytes *output)
{
    enum {
        BYTES_PER_LINE = 96
    };
    dperf_bytes_printf(output, "\n# 1 \"<dperf>\" 3\n__asm__(\".pushsection %s,\\\"a%s\\\",%%progbits\\n\"\n", name,
                       retain ? "R" : "");
    for (size_t start = 0; start < encoded->count; start += BYTES_PER_LINE) {
        char line[4 * BYTES_PER_LINE + 1];
        size_t length = 0;
        for (size_t i = start; i < start + BYTES_PER_LINE && i < encoded->count; i++) {
            length += (size_t)snprintf(line + length, sizeof line - length, "%s%u", length ? "," : "",
                                       (uint8_t)encoded->items[i]);
        }
        dperf_bytes_printf(output, "\".byte %s\\n\"\n", line);
    }
    dperf_bytes_printf(output, "\".popsection\");\n");
}

#include "common/trace/store/sequence.h"

#include <string.h>

enum {
    MOST_NODES = 1 << 17,
    MOST_WORDS = 1 << 21,
    /* A phase ends with a loop of this many steps, once the run has shown this many distinct records. */
    SHORTEST_PHASE = 100,
    MANY_RECORDS = 256
};

static bool holds(const dperf_dictionary *dictionary, uint32_t terminal, const dperf_record *record)
{
    const uint64_t *const known = dperf_dictionary_record(dictionary, terminal);
    return known + record->count == dictionary->words.items + dictionary->ends.items[terminal] &&
           memcmp(known, record->items, record->count * sizeof *known) == 0;
}

static uint64_t hash_record(const dperf_record *record)
{
    uint64_t hash = 0;
    DPERF_EACH (word, *record) {
        hash = ((hash << 27 | hash >> 37) ^ *word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash;
}

static uint32_t intern(dperf_dictionary *dictionary, const dperf_record *record)
{
    const uint32_t fresh = (uint32_t)dictionary->ends.count;
    for (uint64_t key = hash_record(record);; key++) {
        const uint32_t terminal = dperf_map_intern(&dictionary->numbers, key, fresh);
        if (terminal == fresh) {
            dictionary->digest = dperf_hash_mix(dictionary->digest, key);
            break;
        }
        if (holds(dictionary, terminal, record)) {
            return terminal;
        }
    }
    DPERF_RESERVE(dictionary->words, dictionary->words.count + record->count);
    memcpy(dictionary->words.items + dictionary->words.count, record->items, record->count * sizeof *record->items);
    dictionary->words.count += record->count;
    DPERF_PUSH(dictionary->ends, dictionary->words.count);
    return fresh;
}

static void free_working_memory(dperf_sequence *sequence)
{
    free(sequence->dictionary.words.items);
    free(sequence->dictionary.ends.items);
    dperf_map_free(&sequence->dictionary.numbers);
    sequence->dictionary = (dperf_dictionary){0};
    dperf_sequitur_free(&sequence->grammar);
}

static void start_afresh(dperf_sequence *sequence)
{
    if (sequence->dictionary.ends.count) {
        sequence->encode(sequence->context, &sequence->dictionary, &sequence->earlier_records);
    }
    dperf_sequitur_encode(&sequence->grammar, &sequence->earlier, &sequence->earlier_tokens);
    free_working_memory(sequence);
}

/* Many programs run a loop, change their message sizes, and run it again. Sizes that return by chance would tangle
 * the grammar, while phases that share nothing all have the same tokens, which compress to almost nothing. So records
 * are forgotten after each phase, until a whole phase returns and shows that an outer loop is to be found. */
static void end_phase(dperf_sequence *sequence)
{
    dperf_dictionary *const dictionary = &sequence->dictionary;
    if (sequence->phases_recur || dperf_sequitur_repeated_steps(&sequence->grammar) < SHORTEST_PHASE ||
        sequence->earlier.terminals + dictionary->ends.count < MANY_RECORDS) {
        return;
    }
    const uint32_t fresh = (uint32_t)sequence->phases.count;
    sequence->phases_recur = dperf_map_intern(&sequence->phases, dictionary->digest, fresh) != fresh;
    dperf_map_free(&dictionary->numbers);
    dictionary->digest = 0;
}

void dperf_sequence_append(dperf_sequence *sequence, const dperf_record *record)
{
    const uint32_t expected = dperf_sequitur_expected(&sequence->grammar);
    if (expected != DPERF_NO_TERMINAL && holds(&sequence->dictionary, expected, record)) {
        dperf_sequitur_append_expected(&sequence->grammar);
        return;
    }
    end_phase(sequence);
    if (sequence->grammar.nodes.count > MOST_NODES || sequence->dictionary.words.count > MOST_WORDS) {
        start_afresh(sequence);
    }
    dperf_sequitur_append(&sequence->grammar, intern(&sequence->dictionary, record));
}

void dperf_sequence_repeat(dperf_sequence *sequence, const dperf_record *records, uint32_t count, uint64_t rounds)
{
    start_afresh(sequence);
    uint32_t *const terminals = dperf_alloc(count, sizeof *terminals);
    for (uint32_t i = 0; i < count; i++) {
        terminals[i] = intern(&sequence->dictionary, &records[i]);
    }
    dperf_encode_rounds(terminals, count, rounds, &sequence->earlier, &sequence->earlier_tokens);
    free(terminals);
    start_afresh(sequence);
}

/* One section of two parts; frees the second. */
static void put_joined(dperf_bytes *encoded, const dperf_bytes *earlier, dperf_bytes *latest)
{
    dperf_put_unsigned(encoded, earlier->count + latest->count);
    dperf_bytes_add(encoded, earlier->items, earlier->count);
    dperf_bytes_add(encoded, latest->items, latest->count);
    free(latest->items);
    *latest = (dperf_bytes){0};
}

void dperf_sequence_encode(const dperf_sequence *sequence, dperf_bytes *encoded)
{
    dperf_bytes latest = {0};
    dperf_grammar_extent extent = sequence->earlier;
    dperf_sequitur_encode(&sequence->grammar, &extent, &latest);
    put_joined(encoded, &sequence->earlier_tokens, &latest);
    if (sequence->dictionary.ends.count) {
        sequence->encode(sequence->context, &sequence->dictionary, &latest);
    }
    put_joined(encoded, &sequence->earlier_records, &latest);
}

void dperf_sequence_free(dperf_sequence *sequence)
{
    free_working_memory(sequence);
    dperf_map_free(&sequence->phases);
    free(sequence->earlier_records.items);
    free(sequence->earlier_tokens.items);
}

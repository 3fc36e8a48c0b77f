/* A sequence of records, kept as a dictionary of the distinct ones and a grammar over it.
 *
 * When a sequence is too irregular and either grows large, both are encoded and started afresh. The working memory
 * is therefore bounded, and only the encoded bytes grow. */
#ifndef DPERF_COMMON_TRACE_STORE_SEQUENCE_H
#define DPERF_COMMON_TRACE_STORE_SEQUENCE_H

#include "common/trace/store/sequitur.h"

/* Records are whole 64-bit words, without padding of unknown content. */
typedef DPERF_ARRAY(uint64_t) dperf_record;

typedef struct {
    dperf_record words;
    DPERF_ARRAY(size_t) ends; /* of each record in `words` */
    dperf_map numbers;        /* hash of a record -> its terminal, for those not forgotten */
    uint64_t digest;          /* of the records in `numbers` */
} dperf_dictionary;

static inline const uint64_t *dperf_dictionary_record(const dperf_dictionary *dictionary, size_t terminal)
{
    return dictionary->words.items + (terminal ? dictionary->ends.items[terminal - 1] : 0);
}

/* Appends the stored form of all records. */
typedef void dperf_dictionary_encoder(const void *context, const dperf_dictionary *dictionary, dperf_bytes *encoded);

/* All zero but the first two fields is empty. */
typedef struct {
    dperf_dictionary_encoder *encode;
    const void *context;
    dperf_dictionary dictionary;
    dperf_sequitur grammar;
    dperf_map phases; /* digests of the records that were forgotten together */
    bool phases_recur;
    dperf_bytes earlier_records;
    dperf_bytes earlier_tokens;
    dperf_grammar_extent earlier;
} dperf_sequence;

void dperf_sequence_append(dperf_sequence *sequence, const dperf_record *record);
/* Appends `count` records, `rounds` times over. */
void dperf_sequence_repeat(dperf_sequence *sequence, const dperf_record *records, uint32_t count, uint64_t rounds);
/* Appends two sections: the grammar's tokens, then the records. */
void dperf_sequence_encode(const dperf_sequence *sequence, dperf_bytes *encoded);
void dperf_sequence_free(dperf_sequence *sequence);

#endif

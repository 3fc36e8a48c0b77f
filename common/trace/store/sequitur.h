/* Run-length Sequitur: builds a grammar for a sequence of terminals while they arrive.
 *
 * A pair of symbols that occurs twice becomes a rule, a rule that is used once is put back in its place, and equal
 * neighbours become one symbol with a count. A loop therefore takes the same room however long it runs. */
#ifndef DPERF_COMMON_TRACE_STORE_SEQUITUR_H
#define DPERF_COMMON_TRACE_STORE_SEQUITUR_H

#include "common/base/bytes.h"
#include "common/base/hash.h"

/* One symbol of a rule's circular list. */
typedef struct {
    uint32_t previous;
    uint32_t next;   /* also links free nodes */
    uint32_t symbol; /* 2 * terminal, or 2 * rule + 1 */
    uint64_t count;  /* 0 for the guard that closes the list, whose symbol is its own rule */
} dperf_sequitur_node;

typedef struct {
    uint32_t guard; /* also links free rules */
    uint32_t uses;  /* nodes that name it */
    uint64_t length;
} dperf_sequitur_rule;

/* All zero is empty. Rule 0 is the whole sequence, and node 0 is its guard. */
typedef struct {
    DPERF_ARRAY(dperf_sequitur_node) nodes;
    DPERF_ARRAY(dperf_sequitur_rule) rules;
    uint32_t free_node;
    uint32_t free_rule;
    dperf_map pairs; /* hash of two neighbours -> the first one's node */

    /* While the last symbol keeps repeating, input is only compared with its expansion, `round`, of which the first
     * `matched` terminals have arrived. That makes a step of a loop cost one comparison. */
    DPERF_ARRAY(uint32_t) round;
    uint32_t matched;

    DPERF_ARRAY(uint32_t) backlog; /* terminals still to be taken in, the next one last */
    DPERF_ARRAY(uint32_t) stack;
} dperf_sequitur;

enum {
    DPERF_NO_TERMINAL = INT32_MAX
};

/* The terminal that would continue the current loop, or DPERF_NO_TERMINAL. */
static inline uint32_t dperf_sequitur_expected(const dperf_sequitur *sequitur)
{
    return sequitur->round.count ? sequitur->round.items[sequitur->matched] : DPERF_NO_TERMINAL;
}

/* Appends that terminal. */
static inline void dperf_sequitur_append_expected(dperf_sequitur *sequitur)
{
    if (++sequitur->matched == sequitur->round.count) {
        sequitur->matched = 0;
        sequitur->nodes.items[sequitur->nodes.items[0].previous].count++;
    }
}

/* The length of the whole rounds of the current loop, or 0. */
static inline uint64_t dperf_sequitur_repeated_steps(const dperf_sequitur *sequitur)
{
    return sequitur->round.count
               ? sequitur->round.count * sequitur->nodes.items[sequitur->nodes.items[0].previous].count
               : 0;
}

/* Terminals are numbered from 0 in the order in which they first appear. */
void dperf_sequitur_append(dperf_sequitur *sequitur, uint32_t terminal);
void dperf_sequitur_free(dperf_sequitur *sequitur);

/* How many terminals and rules a stored grammar has defined so far. */
typedef struct {
    uint64_t terminals;
    uint64_t rules;
} dperf_grammar_extent;

/* Appends the grammar's tokens (common/trace/store/grammar.h) to those of an earlier part of the sequence, and updates
 * `extent`. */
void dperf_sequitur_encode(const dperf_sequitur *sequitur, dperf_grammar_extent *extent, dperf_bytes *tokens);

/* The same for a sequence that is one round of terminals, two times or more. */
void dperf_encode_rounds(const uint32_t *terminals, uint32_t count, uint64_t rounds, dperf_grammar_extent *extent,
                         dperf_bytes *tokens);

#endif

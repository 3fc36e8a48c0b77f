/* A stored grammar, and walking the sequence that it stands for without expanding it. */
#ifndef DPERF_COMMON_TRACE_STORE_GRAMMAR_H
#define DPERF_COMMON_TRACE_STORE_GRAMMAR_H

#include "common/trace/store/decoding.h"

#define DPERF_MAX_STEPS (UINT64_C(1) << 44)

/* A grammar is stored as tokens that each push one symbol, with its count, on a stack. What is left at the end is the
 * sequence. A token can name only what was defined before it, so no rule can contain itself. */
typedef enum {
    DPERF_TOKEN_NEW_TERMINAL,    /* the next entry of the dictionary */
    DPERF_TOKEN_TERMINAL,        /* by number */
    DPERF_TOKEN_RECENT_TERMINAL, /* counting back from the newest */
    DPERF_TOKEN_NEW_RULE,        /* pops its body of value + 2 symbols */
    DPERF_TOKEN_RULE,
    DPERF_TOKEN_RECENT_RULE,
    DPERF_TOKEN_KINDS
} dperf_token_kind;

typedef struct {
    uint32_t number; /* of the terminal or rule */
    bool is_rule;
    uint64_t count;
    uint64_t end; /* where it ends in its rule's expansion */
} dperf_symbol;

typedef struct {
    const dperf_symbol *body;
    uint32_t size;
    uint32_t depth; /* 1 when the body has only terminals */
    uint64_t length;
} dperf_rule;

/* A rule names only rules before it, and the last is the whole sequence. */
typedef struct {
    const dperf_rule *rules;
    uint32_t rule_count;
    uint32_t terminal_count;
    uint64_t length;
    const uint64_t *occurrences; /* of each terminal; none is 0 */
} dperf_grammar;

/* Reads all of `tokens`. */
bool dperf_grammar_decode(dperf_grammar *grammar, dperf_input *tokens, dperf_arena *arena);

static inline uint64_t dperf_symbol_length(const dperf_grammar *grammar, const dperf_symbol *symbol)
{
    return symbol->is_rule ? grammar->rules[symbol->number].length : 1;
}

/* Tells how often terminals occur from position `from` up to `to`, in time that depends on the rules met and not on
 * the distance. A terminal may be visited more than once. */
typedef void dperf_terminal_visitor(void *context, uint32_t terminal, uint64_t count);
void dperf_grammar_count(const dperf_grammar *grammar, uint64_t from, uint64_t to, dperf_terminal_visitor *visit,
                         void *context);

typedef struct {
    const dperf_symbol *symbol;
    const dperf_symbol *last; /* of the same rule */
    uint64_t start;           /* position of the symbol's first round */
    uint64_t round;
} dperf_walk_frame;

/* The frames lead from the whole sequence down to the terminal at `position`. At the end there are none. */
typedef struct {
    const dperf_grammar *grammar;
    dperf_walk_frame *frames;
    uint32_t depth;
    uint64_t position;
} dperf_walk;

dperf_walk dperf_walk_start(const dperf_grammar *grammar);
void dperf_walk_free(dperf_walk *walk);
/* `position` is at most the grammar's length. */
void dperf_walk_seek(dperf_walk *walk, uint64_t position);
/* Returns the terminal at the position, which must not be the end, and moves past it. */
uint32_t dperf_walk_next(dperf_walk *walk);

#endif

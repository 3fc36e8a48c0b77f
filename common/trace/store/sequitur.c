#include "common/trace/store/sequitur.h"

#include "common/trace/store/grammar.h"

/* Longer rounds are not expanded; they repeat through the ordinary steps of Sequitur, and their inner loops do not. */
enum {
    LONGEST_ROUND = 1 << 16
};

static dperf_sequitur_node *node(const dperf_sequitur *sequitur, uint32_t index)
{
    return &sequitur->nodes.items[index];
}

static bool is_guard(const dperf_sequitur *sequitur, uint32_t index)
{
    return node(sequitur, index)->count == 0;
}

static bool is_rule(uint32_t symbol)
{
    return symbol & 1;
}

static dperf_sequitur_rule *rule_of(const dperf_sequitur *sequitur, uint32_t symbol)
{
    return &sequitur->rules.items[symbol / 2];
}

static uint32_t first_of(const dperf_sequitur *sequitur, uint32_t symbol)
{
    return node(sequitur, rule_of(sequitur, symbol)->guard)->next;
}

static uint64_t length_of(const dperf_sequitur *sequitur, uint32_t symbol)
{
    return is_rule(symbol) ? rule_of(sequitur, symbol)->length : 1;
}

static void join(dperf_sequitur *sequitur, uint32_t left, uint32_t right)
{
    node(sequitur, left)->next = right;
    node(sequitur, right)->previous = left;
}

static uint32_t new_node(dperf_sequitur *sequitur, uint32_t symbol, uint64_t count)
{
    uint32_t index = sequitur->free_node;
    if (index) {
        sequitur->free_node = node(sequitur, index)->next;
    } else {
        index = (uint32_t)sequitur->nodes.count;
        DPERF_PUSH(sequitur->nodes, {0});
    }
    *node(sequitur, index) = (dperf_sequitur_node){.previous = index, .next = index, .symbol = symbol, .count = count};
    return index;
}

static void free_node(dperf_sequitur *sequitur, uint32_t index)
{
    node(sequitur, index)->next = sequitur->free_node;
    sequitur->free_node = index;
}

static void insert_after(dperf_sequitur *sequitur, uint32_t left, uint32_t symbol, uint64_t count)
{
    const uint32_t added = new_node(sequitur, symbol, count);
    join(sequitur, added, node(sequitur, left)->next);
    join(sequitur, left, added);
    if (is_rule(symbol)) {
        rule_of(sequitur, symbol)->uses++;
    }
}

static void remove_node(dperf_sequitur *sequitur, uint32_t index)
{
    const dperf_sequitur_node removed = *node(sequitur, index);
    join(sequitur, removed.previous, removed.next);
    free_node(sequitur, index);
    if (is_rule(removed.symbol)) {
        rule_of(sequitur, removed.symbol)->uses--;
    }
}

/* Returns the symbol of a new, empty rule. */
static uint32_t new_rule(dperf_sequitur *sequitur)
{
    uint32_t index = sequitur->free_rule;
    if (index) {
        sequitur->free_rule = sequitur->rules.items[index].guard;
    } else {
        index = (uint32_t)sequitur->rules.count;
        DPERF_PUSH(sequitur->rules, {0});
    }
    sequitur->rules.items[index] = (dperf_sequitur_rule){.guard = new_node(sequitur, 2 * index + 1, 0)};
    return 2 * index + 1;
}

/* A pair is named by its first node. */
static bool starts_pair(const dperf_sequitur *sequitur, uint32_t pair)
{
    return !is_guard(sequitur, pair) && !is_guard(sequitur, node(sequitur, pair)->next);
}

static uint64_t pair_key(const dperf_sequitur *sequitur, uint32_t pair)
{
    const dperf_sequitur_node *const left = node(sequitur, pair);
    const dperf_sequitur_node *const right = node(sequitur, left->next);
    return dperf_hash_mix((uint64_t)left->symbol << 32 | right->symbol, left->count << 32 ^ right->count);
}

static bool same_node(const dperf_sequitur *sequitur, uint32_t one, uint32_t other)
{
    return node(sequitur, one)->symbol == node(sequitur, other)->symbol &&
           node(sequitur, one)->count == node(sequitur, other)->count;
}

static void note_pair(dperf_sequitur *sequitur, uint32_t pair)
{
    if (starts_pair(sequitur, pair)) {
        dperf_map_intern(&sequitur->pairs, pair_key(sequitur, pair), pair);
    }
}

static void forget_pair(dperf_sequitur *sequitur, uint32_t pair)
{
    if (starts_pair(sequitur, pair)) {
        const uint64_t key = pair_key(sequitur, pair);
        const uint32_t *const noted = dperf_map_find(&sequitur->pairs, key);
        if (noted && *noted == pair) {
            dperf_map_remove(&sequitur->pairs, key);
        }
    }
}

/* Returns the node to the left of the new symbol. */
static uint32_t replace_pair(dperf_sequitur *sequitur, uint32_t pair, uint32_t symbol)
{
    const uint32_t left = node(sequitur, pair)->previous;
    const uint32_t second = node(sequitur, pair)->next;
    forget_pair(sequitur, left);
    forget_pair(sequitur, pair);
    forget_pair(sequitur, second);
    remove_node(sequitur, pair);
    remove_node(sequitur, second);
    insert_after(sequitur, left, symbol, 1);
    return left;
}

/* The rule whose body is this pair, which is made if there is none. */
static uint32_t rule_for_pair(dperf_sequitur *sequitur, uint32_t pair)
{
    const dperf_sequitur_node first = *node(sequitur, pair);
    const dperf_sequitur_node second = *node(sequitur, first.next);
    if (first.previous == second.next) {
        return node(sequitur, first.previous)->symbol;
    }
    const uint32_t symbol = new_rule(sequitur);
    dperf_sequitur_rule *const rule = rule_of(sequitur, symbol);
    rule->length = length_of(sequitur, first.symbol) * first.count + length_of(sequitur, second.symbol) * second.count;
    insert_after(sequitur, rule->guard, second.symbol, second.count);
    insert_after(sequitur, rule->guard, first.symbol, first.count);
    const uint32_t left = replace_pair(sequitur, pair, symbol);
    note_pair(sequitur, left);
    note_pair(sequitur, node(sequitur, left)->next);
    note_pair(sequitur, first_of(sequitur, symbol));
    return symbol;
}

static void inline_if_used_once(dperf_sequitur *sequitur, uint32_t index)
{
    const dperf_sequitur_node use = *node(sequitur, index);
    if (!is_rule(use.symbol) || use.count != 1 || rule_of(sequitur, use.symbol)->uses != 1) {
        return;
    }
    dperf_sequitur_rule *const rule = rule_of(sequitur, use.symbol);
    const dperf_sequitur_node guard = *node(sequitur, rule->guard);
    forget_pair(sequitur, use.previous);
    forget_pair(sequitur, index);
    join(sequitur, use.previous, guard.next);
    join(sequitur, guard.previous, use.next);
    note_pair(sequitur, use.previous);
    note_pair(sequitur, guard.previous);
    free_node(sequitur, index);
    free_node(sequitur, rule->guard);
    rule->guard = sequitur->free_rule;
    sequitur->free_rule = use.symbol / 2;
}

/* Fills `round` with the terminals of a symbol. */
static void expand_round(dperf_sequitur *sequitur, uint32_t symbol)
{
    DPERF_RESERVE(sequitur->round, length_of(sequitur, symbol));
    uint32_t *const round = sequitur->round.items;
    if (!is_rule(symbol)) {
        round[sequitur->round.count++] = symbol / 2;
        return;
    }
    for (uint32_t at = first_of(sequitur, symbol); !is_guard(sequitur, at) || sequitur->stack.count;) {
        if (is_guard(sequitur, at)) {
            at = sequitur->stack.items[--sequitur->stack.count];
        } else if (is_rule(node(sequitur, at)->symbol)) {
            DPERF_PUSH(sequitur->stack, at);
            at = first_of(sequitur, node(sequitur, at)->symbol);
            continue;
        } else {
            round[sequitur->round.count++] = node(sequitur, at)->symbol / 2;
        }
        const uint64_t length = length_of(sequitur, node(sequitur, at)->symbol);
        for (uint64_t left = length * (node(sequitur, at)->count - 1); left; left--, sequitur->round.count++) {
            round[sequitur->round.count] = round[sequitur->round.count - length];
        }
        at = node(sequitur, at)->next;
    }
}

/* Restores the grammar's rules after the last symbol changed. The pair that ends in a repeating symbol is left until
 * the repeat is over, when its count is known. */
static void settle(dperf_sequitur *sequitur)
{
    for (;;) {
        const uint32_t last = node(sequitur, 0)->previous;
        const uint32_t pair = node(sequitur, last)->previous;
        const uint32_t symbol = node(sequitur, last)->symbol;
        if (is_guard(sequitur, pair)) {
            return;
        }
        if (node(sequitur, pair)->symbol == symbol) {
            forget_pair(sequitur, node(sequitur, pair)->previous);
            node(sequitur, pair)->count += node(sequitur, last)->count;
            remove_node(sequitur, last);
            if (length_of(sequitur, symbol) <= LONGEST_ROUND) {
                expand_round(sequitur, symbol);
                return;
            }
            continue;
        }
        const uint32_t twin = dperf_map_intern(&sequitur->pairs, pair_key(sequitur, pair), pair);
        if (twin == pair || !same_node(sequitur, twin, pair) ||
            !same_node(sequitur, node(sequitur, twin)->next, last)) {
            return;
        }
        const uint32_t rule = rule_for_pair(sequitur, twin);
        replace_pair(sequitur, pair, rule);
        inline_if_used_once(sequitur, first_of(sequitur, rule));
        inline_if_used_once(sequitur, node(sequitur, rule_of(sequitur, rule)->guard)->previous);
    }
}

/* The round that was under way did not repeat after all: its terminals go the ordinary way. */
static void end_repeat(dperf_sequitur *sequitur)
{
    while (sequitur->matched) {
        DPERF_PUSH(sequitur->backlog, sequitur->round.items[--sequitur->matched]);
    }
    sequitur->round.count = 0;
    settle(sequitur);
}

void dperf_sequitur_append(dperf_sequitur *sequitur, uint32_t terminal)
{
    if (!sequitur->rules.count) {
        new_rule(sequitur);
    }
    DPERF_PUSH(sequitur->backlog, terminal);
    while (sequitur->backlog.count) {
        const uint32_t next = sequitur->backlog.items[sequitur->backlog.count - 1];
        if (next == dperf_sequitur_expected(sequitur)) {
            sequitur->backlog.count--;
            dperf_sequitur_append_expected(sequitur);
        } else if (sequitur->round.count) {
            end_repeat(sequitur);
        } else {
            sequitur->backlog.count--;
            insert_after(sequitur, node(sequitur, 0)->previous, 2 * next, 1);
            settle(sequitur);
        }
    }
}

void dperf_sequitur_free(dperf_sequitur *sequitur)
{
    free(sequitur->nodes.items);
    free(sequitur->rules.items);
    dperf_map_free(&sequitur->pairs);
    free(sequitur->round.items);
    free(sequitur->backlog.items);
    free(sequitur->stack.items);
    *sequitur = (dperf_sequitur){0};
}

typedef struct {
    const dperf_sequitur *sequitur;
    uint64_t first_terminal;
    dperf_grammar_extent *extent;
    uint64_t *stored_as; /* for each rule, 1 + its number in the file, or 0 before it is defined */
    dperf_bytes *tokens;
} encoder;

static void put_token(encoder *out, dperf_token_kind kind, uint64_t value, uint64_t count)
{
    dperf_put_unsigned(out->tokens, (value * DPERF_TOKEN_KINDS + kind) * 2 + (count > 1));
    if (count > 1) {
        dperf_put_unsigned(out->tokens, count - 2);
    }
}

/* A terminal, or a rule that is already defined. Recent ones are named by their age, so that stretches which differ
 * only in their message sizes have the same tokens. */
static void put_symbol(encoder *out, uint32_t symbol, uint64_t count)
{
    const bool rule = is_rule(symbol);
    const uint64_t number = rule ? out->stored_as[symbol / 2] - 1 : out->first_terminal + symbol / 2;
    const uint64_t defined = rule ? out->extent->rules : out->extent->terminals;
    if (number == defined) {
        out->extent->terminals++;
        put_token(out, DPERF_TOKEN_NEW_TERMINAL, 0, count);
    } else if (number < defined - 1 - number) {
        put_token(out, rule ? DPERF_TOKEN_RULE : DPERF_TOKEN_TERMINAL, number, count);
    } else {
        put_token(out, rule ? DPERF_TOKEN_RECENT_RULE : DPERF_TOKEN_RECENT_TERMINAL, defined - 1 - number, count);
    }
}

static void put_definition(encoder *out, const dperf_sequitur_node *use)
{
    uint64_t size = 0;
    for (uint32_t at = first_of(out->sequitur, use->symbol); !is_guard(out->sequitur, at); size++) {
        at = node(out->sequitur, at)->next;
    }
    out->stored_as[use->symbol / 2] = ++out->extent->rules;
    put_token(out, DPERF_TOKEN_NEW_RULE, size - 2, use->count);
}

/* The part of a round that has arrived, in the largest symbols that fit. */
static void put_unfinished_round(encoder *out)
{
    const dperf_sequitur *const sequitur = out->sequitur;
    uint32_t at = node(sequitur, 0)->previous;
    for (uint64_t left = sequitur->matched; left;) {
        const dperf_sequitur_node *const part = node(sequitur, at);
        const uint64_t length = length_of(sequitur, part->symbol);
        const uint64_t count = left / length < part->count ? left / length : part->count;
        if (count) {
            put_symbol(out, part->symbol, count);
        }
        left -= count * length;
        at = count == part->count || !left ? part->next : first_of(sequitur, part->symbol);
    }
}

void dperf_sequitur_encode(const dperf_sequitur *sequitur, dperf_grammar_extent *extent, dperf_bytes *tokens)
{
    if (!sequitur->rules.count) {
        return;
    }
    encoder out = {sequitur, extent->terminals, extent, dperf_alloc(sequitur->rules.count, sizeof(uint64_t)), tokens};
    DPERF_ARRAY(uint32_t) defining = {0};
    for (uint32_t at = node(sequitur, 0)->next; at;) {
        const dperf_sequitur_node *use = node(sequitur, at);
        if (is_guard(sequitur, at) && defining.count) {
            use = node(sequitur, defining.items[--defining.count]);
            put_definition(&out, use);
        } else if (is_rule(use->symbol) && !out.stored_as[use->symbol / 2]) {
            DPERF_PUSH(defining, at);
            at = first_of(sequitur, use->symbol);
            continue;
        } else {
            put_symbol(&out, use->symbol, use->count);
        }
        at = use->next;
    }
    put_unfinished_round(&out);
    free(defining.items);
    free(out.stored_as);
}

void dperf_encode_rounds(const uint32_t *terminals, uint32_t count, uint64_t rounds, dperf_grammar_extent *extent,
                         dperf_bytes *tokens)
{
    encoder out = {.first_terminal = extent->terminals, .extent = extent, .tokens = tokens};
    for (uint32_t i = 0; i < count; i++) {
        put_symbol(&out, 2 * terminals[i], count == 1 ? rounds : 1);
    }
    if (count > 1) {
        extent->rules++;
        put_token(&out, DPERF_TOKEN_NEW_RULE, count - 2, rounds);
    }
}

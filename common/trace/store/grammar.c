#include "common/trace/store/grammar.h"

typedef struct {
    dperf_input *tokens;
    dperf_arena *arena;
    dperf_grammar *grammar;
    dperf_rule *rules;
    dperf_symbol *stack;
    uint32_t height;
} decoder;

/* Makes a rule of the top `size` symbols of the stack. */
static void define_rule(decoder *in, uint32_t size)
{
    dperf_symbol *const body = dperf_arena_take(in->arena, in->tokens, size, sizeof *body);
    dperf_rule rule = {.body = body, .size = size, .depth = 1};
    in->height -= size;
    for (uint32_t i = 0; body && i < size; i++) {
        body[i] = in->stack[in->height + i];
        const uint64_t length = dperf_symbol_length(in->grammar, &body[i]);
        if (!dperf_require(in->tokens, body[i].count <= (DPERF_MAX_STEPS - rule.length) / length)) {
            return;
        }
        body[i].end = rule.length += body[i].count * length;
        if (body[i].is_rule && in->rules[body[i].number].depth >= rule.depth) {
            rule.depth = in->rules[body[i].number].depth + 1;
        }
    }
    in->rules[in->grammar->rule_count++] = rule;
}

static dperf_token_kind get_token(dperf_input *tokens, uint64_t *value, uint64_t *count)
{
    const uint64_t token = dperf_get_unsigned(tokens);
    *value = token / 2 / DPERF_TOKEN_KINDS;
    *count = token & 1 ? dperf_get_unsigned(tokens) : 0;
    dperf_require(tokens, *count < DPERF_MAX_STEPS);
    *count += token & 1 ? 2 : 1;
    return (dperf_token_kind)(token / 2 % DPERF_TOKEN_KINDS);
}

static void decode_token(decoder *in)
{
    uint64_t value;
    dperf_symbol symbol = {0};
    const dperf_token_kind kind = get_token(in->tokens, &value, &symbol.count);
    symbol.is_rule = kind >= DPERF_TOKEN_NEW_RULE;
    const uint32_t defined = symbol.is_rule ? in->grammar->rule_count : in->grammar->terminal_count;
    if (kind == DPERF_TOKEN_NEW_TERMINAL) {
        symbol.number = in->grammar->terminal_count++;
    } else if (kind == DPERF_TOKEN_NEW_RULE) {
        symbol.number = defined;
        if (dperf_require(in->tokens, value + 2 <= in->height)) {
            define_rule(in, (uint32_t)value + 2);
        }
    } else if (dperf_require(in->tokens, value < defined)) {
        const bool by_number = kind == DPERF_TOKEN_TERMINAL || kind == DPERF_TOKEN_RULE;
        symbol.number = by_number ? (uint32_t)value : defined - 1 - (uint32_t)value;
    }
    in->stack[in->height++] = symbol;
}

static void count_into_array(void *occurrences, uint32_t terminal, uint64_t count)
{
    ((uint64_t *)occurrences)[terminal] += count;
}

bool dperf_grammar_decode(dperf_grammar *grammar, dperf_input *tokens, dperf_arena *arena)
{
    uint64_t token_count = 0;
    uint64_t rule_count = 1;
    for (dperf_input ahead = *tokens; ahead.at < ahead.end; token_count++) {
        uint64_t value;
        uint64_t count;
        rule_count += get_token(&ahead, &value, &count) == DPERF_TOKEN_NEW_RULE;
    }
    /* Each token becomes a symbol in the arena, so the stack is within the allowance as well. */
    arena->exceeded |= token_count > arena->allowance / sizeof(dperf_symbol);
    dperf_require(tokens, token_count < UINT32_MAX && !arena->exceeded);
    decoder in = {tokens, arena, grammar, dperf_arena_take(arena, tokens, rule_count, sizeof(dperf_rule)), NULL, 0};
    if (!in.rules) {
        return false;
    }
    *grammar = (dperf_grammar){.rules = in.rules};
    in.stack = dperf_alloc(token_count, sizeof *in.stack);
    while (tokens->at < tokens->end) {
        decode_token(&in);
    }
    define_rule(&in, in.height);
    free(in.stack);
    uint64_t *const occurrences = dperf_arena_take(arena, tokens, grammar->terminal_count, sizeof *occurrences);
    if (!occurrences) {
        return false;
    }
    grammar->length = in.rules[grammar->rule_count - 1].length;
    grammar->occurrences = occurrences;
    dperf_grammar_count(grammar, 0, grammar->length, count_into_array, occurrences);
    return true;
}

/* The symbol of a rule that holds an offset in its expansion. */
static const dperf_symbol *symbol_at(const dperf_rule *rule, uint64_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = rule->size - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (rule->body[middle].end <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &rule->body[low];
}

/* `times` copies of a range of a rule's expansion. */
typedef struct {
    uint32_t rule;
    uint64_t from;
    uint64_t to;
    uint64_t times;
} span;

/* A heap that gives later rules first, so that all uses of a rule are added up before it is opened. */
typedef DPERF_ARRAY(span) span_heap;

static void heap_add(span_heap *heap, span added)
{
    DPERF_PUSH(*heap, added);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].rule < added.rule; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = added;
}

static span heap_take(span_heap *heap)
{
    const span first = heap->items[0];
    const span moved = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->items[child + 1].rule > heap->items[child].rule;
        if (heap->items[child].rule <= moved.rule) {
            break;
        }
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
    return first;
}

/* Adds a range of a rule that is repeated end to end: a cut round, whole rounds, and another cut round. */
static void add_rounds(span_heap *heap, span range, uint64_t length)
{
    while (range.from < range.to) {
        const uint64_t offset = range.from % length;
        const uint64_t left = range.to - range.from;
        const uint64_t rounds = offset == 0 && left >= length ? left / length : 1;
        const uint64_t size = left < length - offset ? left : length - offset;
        heap_add(heap, (span){range.rule, offset, offset + size, range.times * rounds});
        range.from += size * rounds;
    }
}

void dperf_grammar_count(const dperf_grammar *grammar, uint64_t from, uint64_t to, dperf_terminal_visitor *visit,
                         void *context)
{
    span_heap heap = {0};
    if (from < to) {
        heap_add(&heap, (span){grammar->rule_count - 1, from, to, 1});
    }
    while (heap.count) {
        span range = heap_take(&heap);
        while (heap.count && heap.items[0].rule == range.rule && heap.items[0].from == range.from &&
               heap.items[0].to == range.to) {
            range.times += heap_take(&heap).times;
        }
        for (const dperf_symbol *symbol = symbol_at(&grammar->rules[range.rule], range.from); range.from < range.to;
             symbol++) {
            const uint64_t length = dperf_symbol_length(grammar, symbol);
            const uint64_t start = symbol->end - length * symbol->count;
            const uint64_t end = symbol->end < range.to ? symbol->end : range.to;
            if (symbol->is_rule) {
                add_rounds(&heap, (span){symbol->number, range.from - start, end - start, range.times}, length);
            } else {
                visit(context, symbol->number, (end - range.from) * range.times);
            }
            range.from = end;
        }
    }
    free(heap.items);
}

dperf_walk dperf_walk_start(const dperf_grammar *grammar)
{
    const uint32_t depth = grammar->rules[grammar->rule_count - 1].depth;
    dperf_walk walk = {.grammar = grammar, .frames = dperf_alloc(depth, sizeof(dperf_walk_frame))};
    dperf_walk_seek(&walk, 0);
    return walk;
}

void dperf_walk_free(dperf_walk *walk)
{
    free(walk->frames);
}

void dperf_walk_seek(dperf_walk *walk, uint64_t position)
{
    const dperf_grammar *const grammar = walk->grammar;
    walk->position = position;
    walk->depth = 0;
    const dperf_rule *rule = position < grammar->length ? &grammar->rules[grammar->rule_count - 1] : NULL;
    for (uint64_t offset = position; rule;) {
        const dperf_symbol *const symbol = symbol_at(rule, offset);
        const uint64_t length = dperf_symbol_length(grammar, symbol);
        offset -= symbol->end - length * symbol->count;
        walk->frames[walk->depth++] =
            (dperf_walk_frame){symbol, &rule->body[rule->size - 1], position - offset, offset / length};
        offset %= length;
        rule = symbol->is_rule ? &grammar->rules[symbol->number] : NULL;
    }
}

uint32_t dperf_walk_next(dperf_walk *walk)
{
    dperf_walk_frame *frame = &walk->frames[walk->depth - 1];
    const uint32_t terminal = frame->symbol->number;
    walk->position++;
    while (++frame->round == frame->symbol->count) {
        if (frame->symbol != frame->last) {
            *frame = (dperf_walk_frame){frame->symbol + 1, frame->last, walk->position, 0};
            break;
        }
        if (--walk->depth == 0) {
            return terminal;
        }
        frame--;
    }
    while (frame->symbol->is_rule) {
        const dperf_rule *const rule = &walk->grammar->rules[frame->symbol->number];
        *++frame = (dperf_walk_frame){rule->body, &rule->body[rule->size - 1], walk->position, 0};
        walk->depth++;
    }
    return terminal;
}

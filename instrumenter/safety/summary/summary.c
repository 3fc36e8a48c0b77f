/* A summary is MAGIC, a version, a length, a checksum and that many bytes: the file names, then the fields in order. */
#include "instrumenter/safety/summary/summary.h"

#include "common/base/hash.h"

#include <string.h>

#define MAGIC "dperf summary"
enum {
    VERSION = 4
};

typedef struct {
    dperf_bytes body;
    dperf_bytes file_names;
    dperf_map files;
} encoder;

static void put_place(encoder *out, dperf_place place)
{
    const uint32_t fresh = (uint32_t)out->files.count + 1;
    const uint32_t file = place.file ? dperf_map_intern(&out->files, dperf_hash_string(place.file), fresh) : 0;
    if (file == fresh) {
        dperf_put_string(&out->file_names, place.file);
    }
    dperf_put_unsigned(&out->body, file);
    dperf_put_unsigned(&out->body, place.line);
}

static void put_code(encoder *out, const dperf_code *code)
{
    dperf_bytes *const body = &out->body;
    dperf_put_unsigned(body, code->values.count);
    dperf_put_unsigned(body, code->blocks.count);
    DPERF_EACH (value, code->values) {
        dperf_bytes_add(body, (uint8_t[]){value->op, value->type, value->detail, value->weight}, 4);
        dperf_put_signed(body, value->number);
        put_place(out, value->place);
        dperf_put_unsigned(body, value->operand_count);
        for (uint32_t i = 0; i < value->operand_count * (value->op == DPERF_OP_PHI ? 2 : 1); i++) {
            dperf_put_unsigned(body, dperf_summary_operand(code, value, i));
        }
    }
    DPERF_EACH (block, code->blocks) {
        dperf_put_unsigned(body, block->value_count);
        dperf_put_unsigned(body, (uint32_t)(block->handler + 1));
        dperf_put_unsigned(body, block->successor_count);
        for (uint32_t i = 0; i < block->successor_count; i++) {
            dperf_put_unsigned(body, code->pool.items[block->first_successor + i]);
        }
    }
}

static void put_symbols(encoder *out, const dperf_file_summary *summary)
{
    dperf_put_unsigned(&out->body, summary->symbols.count);
    DPERF_EACH (symbol, summary->symbols) {
        dperf_put_string(&out->body, symbol->name);
        dperf_put_unsigned(&out->body, symbol->flags);
        dperf_put_string(&out->body, symbol->text);
        put_code(out, &symbol->code);
        dperf_put_unsigned(&out->body, symbol->pointers.count);
        DPERF_EACH (pointer, symbol->pointers) {
            dperf_put_unsigned(&out->body, pointer->offset);
            dperf_put_unsigned(&out->body, pointer->symbol);
            dperf_put_signed(&out->body, pointer->addend);
        }
    }
}

static void put_hooks(encoder *out, const dperf_file_summary *summary)
{
    dperf_put_unsigned(&out->body, summary->loops.count);
    DPERF_EACH (loop, summary->loops) {
        dperf_put_unsigned(&out->body, loop->id);
        dperf_put_unsigned(&out->body, loop->parent);
        put_place(out, loop->place);
        dperf_put_unsigned(&out->body, loop->column);
        dperf_put_unsigned(&out->body, loop->refusal);
        dperf_put_unsigned(&out->body, loop->traits);
    }
    dperf_put_unsigned(&out->body, summary->conditions.count);
    DPERF_EACH (condition, summary->conditions) {
        dperf_put_unsigned(&out->body, condition->id);
        put_place(out, condition->place);
        dperf_put_unsigned(&out->body, condition->forcible);
        dperf_put_unsigned(&out->body, condition->exits_loop);
        dperf_put_unsigned(&out->body, condition->exits_when);
    }
    dperf_put_unsigned(&out->body, summary->hints.count);
    DPERF_EACH (hint, summary->hints) {
        dperf_put_string(&out->body, *hint);
    }
}

void dperf_file_summary_encode(const dperf_file_summary *summary, dperf_bytes *bytes)
{
    encoder out = {0};
    dperf_put_string(&out.body, summary->source);
    dperf_put_string(&out.body, summary->problem);
    dperf_put_string(&out.body, summary->unplaced);
    dperf_put_unsigned(&out.body, summary->has_odd_members);
    dperf_put_unsigned(&out.body, summary->has_thread_roles);
    put_symbols(&out, summary);
    put_hooks(&out, summary);

    dperf_bytes content = {0};
    dperf_put_unsigned(&content, out.files.count);
    dperf_bytes_add(&content, out.file_names.items, out.file_names.count);
    dperf_bytes_add(&content, out.body.items, out.body.count);
    dperf_put_string(bytes, MAGIC);
    dperf_put_unsigned(bytes, VERSION);
    dperf_put_unsigned(bytes, content.count);
    dperf_put_unsigned(bytes, dperf_hash_bytes(0, content.items, content.count));
    dperf_bytes_add(bytes, content.items, content.count);
    free(content.items);
    free(out.body.items);
    free(out.file_names.items);
    dperf_map_free(&out.files);
}

typedef struct {
    dperf_input input;
    DPERF_ARRAY(const char *) files;
    uint32_t symbol_count;
} decoder;

static uint32_t get_word(dperf_input *input)
{
    return dperf_get_index(input, UINT64_MAX);
}

static dperf_place get_place(decoder *in)
{
    const char *const file = in->files.items[dperf_get_index(&in->input, in->files.count)];
    return (dperf_place){file, get_word(&in->input)};
}

static void get_indexes(dperf_input *input, uint32_t count, uint32_t limit, dperf_indexes *pool)
{
    for (uint32_t i = 0; i < count; i++) {
        DPERF_PUSH(*pool, dperf_get_index(input, limit));
    }
}

static bool is_well_formed(const dperf_summary_value *value, uint32_t symbol_count)
{
    static const uint8_t least_operands[DPERF_OP_COUNT] = {
        [DPERF_OP_DIVIDE] = 2, [DPERF_OP_SELECT] = 3,    [DPERF_OP_FIELD] = 1,   [DPERF_OP_ARRAY] = 1,
        [DPERF_OP_INDEX] = 2,  [DPERF_OP_LOAD] = 1,      [DPERF_OP_STORE] = 2,   [DPERF_OP_CALL] = 1,
        [DPERF_OP_BRANCH] = 1, [DPERF_OP_CONDITION] = 1, [DPERF_OP_EXCHANGE] = 2};
    return value->op < DPERF_OP_COUNT && value->type < DPERF_TYPE_COUNT &&
           value->operand_count >= least_operands[value->op] &&
           (value->op != DPERF_OP_SYMBOL || (uint64_t)value->number < symbol_count);
}

static void get_code(decoder *in, dperf_code *code)
{
    dperf_input *const input = &in->input;
    const uint32_t value_count = dperf_get_count(input);
    const uint32_t block_count = dperf_get_count(input);
    DPERF_RESERVE(code->values, value_count);
    const uint8_t *head;
    while (code->values.count < value_count && (head = dperf_get_bytes(input, 4))) {
        dperf_summary_value value = {head[0], head[1], head[2], head[3], .first_operand = (uint32_t)code->pool.count};
        value.number = dperf_get_signed(input);
        value.place = get_place(in);
        value.operand_count = dperf_get_count(input);
        get_indexes(input, value.operand_count, value_count, &code->pool);
        get_indexes(input, value.op == DPERF_OP_PHI ? value.operand_count : 0, block_count, &code->pool);
        input->failed |= !is_well_formed(&value, in->symbol_count);
        DPERF_PUSH(code->values, value);
    }
    for (uint32_t first = 0; code->blocks.count < block_count && !input->failed;) {
        dperf_basic_block block = {.first_value = first, .first_successor = (uint32_t)code->pool.count};
        block.value_count = dperf_get_index(input, (uint64_t)value_count - first + 1);
        block.handler = dperf_get_index(input, (uint64_t)block_count + 1) - 1;
        block.successor_count = dperf_get_count(input);
        get_indexes(input, block.successor_count, block_count, &code->pool);
        input->failed |= block.value_count == 0;
        first += block.value_count;
        DPERF_PUSH(code->blocks, block);
    }
}

static void get_symbols(decoder *in, dperf_file_summary *summary)
{
    dperf_input *const input = &in->input;
    in->symbol_count = dperf_get_count(input);
    while (summary->symbols.count < in->symbol_count && !input->failed) {
        dperf_summary_symbol symbol = {.name = dperf_get_string(input)};
        symbol.flags = get_word(input);
        symbol.text = dperf_get_string(input);
        get_code(in, &symbol.code);
        for (uint32_t left = dperf_get_count(input); left > 0; left--) {
            dperf_initial_pointer pointer = {.offset = dperf_get_unsigned(input)};
            pointer.symbol = dperf_get_index(input, in->symbol_count);
            pointer.addend = dperf_get_signed(input);
            DPERF_PUSH(symbol.pointers, pointer);
        }
        DPERF_PUSH(summary->symbols, symbol);
    }
}

static void get_hooks(decoder *in, dperf_file_summary *summary)
{
    dperf_input *const input = &in->input;
    for (uint32_t left = dperf_get_count(input); left > 0; left--) {
        dperf_source_loop loop = {.id = dperf_get_unsigned(input)};
        loop.parent = dperf_get_unsigned(input);
        loop.place = get_place(in);
        loop.column = get_word(input);
        loop.refusal = dperf_get_index(input, DPERF_REASON_COUNT);
        loop.traits = get_word(input);
        input->failed |= !loop.place.file;
        DPERF_PUSH(summary->loops, loop);
    }
    for (uint32_t left = dperf_get_count(input); left > 0; left--) {
        dperf_source_condition condition = {.id = dperf_get_unsigned(input)};
        condition.place = get_place(in);
        condition.forcible = get_word(input);
        condition.exits_loop = dperf_get_unsigned(input);
        condition.exits_when = dperf_get_index(input, 2);
        input->failed |= !condition.place.file;
        DPERF_PUSH(summary->conditions, condition);
    }
    for (uint32_t left = dperf_get_count(input); left > 0; left--) {
        DPERF_PUSH(summary->hints, dperf_get_string(input));
    }
}

bool dperf_file_summary_decode(dperf_input *input, dperf_file_summary *summary, dperf_error *error)
{
    *summary = (dperf_file_summary){0};
    const bool has_magic = strcmp(dperf_get_string(input), MAGIC) == 0;
    const uint64_t version = dperf_get_unsigned(input);
    if (has_magic && !input->failed && version != VERSION) {
        return dperf_fail(error, "it was built by another release of dperf-cc; build it again with this one");
    }
    const uint64_t size = dperf_get_unsigned(input);
    const uint64_t checksum = dperf_get_unsigned(input);
    const void *const content = dperf_get_bytes(input, size);
    const bool intact = has_magic && content && dperf_hash_bytes(0, content, size) == checksum;

    decoder in = {.input = dperf_input_over(content, intact ? size : 0)};
    DPERF_PUSH(in.files, NULL);
    for (uint32_t left = dperf_get_count(&in.input); left > 0; left--) {
        DPERF_PUSH(in.files, dperf_get_string(&in.input));
    }
    summary->source = dperf_get_string(&in.input);
    summary->problem = dperf_get_string(&in.input);
    summary->unplaced = dperf_get_string(&in.input);
    summary->has_odd_members = dperf_get_index(&in.input, 2);
    summary->has_thread_roles = dperf_get_index(&in.input, 2);
    get_symbols(&in, summary);
    get_hooks(&in, summary);
    free(in.files.items);
    if (in.input.failed) {
        dperf_file_summary_free(summary);
        return dperf_fail(error, "what dperf-cc stored in it is damaged; build it again");
    }
    return true;
}

void dperf_file_summary_free(dperf_file_summary *summary)
{
    DPERF_EACH (symbol, summary->symbols) {
        free(symbol->code.values.items);
        free(symbol->code.blocks.items);
        free(symbol->code.pool.items);
        free(symbol->pointers.items);
    }
    free(summary->symbols.items);
    free(summary->loops.items);
    free(summary->conditions.items);
    free(summary->hints.items);
    *summary = (dperf_file_summary){0};
}

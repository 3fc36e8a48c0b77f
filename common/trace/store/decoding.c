#include "common/trace/store/decoding.h"

enum {
    BLOCK_SIZE = 1 << 16,
    ALIGNMENT = 8
};

void *dperf_arena_take(dperf_arena *arena, dperf_input *input, uint64_t count, size_t item_size)
{
    const bool allowed = count < arena->allowance / item_size && arena->allowance - count * item_size > ALIGNMENT;
    arena->exceeded |= !input->failed && !allowed;
    if (!dperf_require(input, allowed)) {
        return NULL;
    }
    const size_t size = (count * item_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    arena->allowance -= size;
    if (size > BLOCK_SIZE / 8) {
        DPERF_PUSH(arena->blocks, dperf_alloc(size, 1));
        return arena->blocks.items[arena->blocks.count - 1];
    }
    if (size >= arena->spare_size) {
        arena->spare = dperf_alloc(BLOCK_SIZE, 1);
        arena->spare_size = BLOCK_SIZE;
        DPERF_PUSH(arena->blocks, arena->spare);
    }
    arena->spare += size;
    arena->spare_size -= size;
    return arena->spare - size;
}

void dperf_arena_free(dperf_arena *arena)
{
    DPERF_EACH (block, arena->blocks) {
        free(*block);
    }
    free(arena->blocks.items);
    *arena = (dperf_arena){0};
}

void dperf_put_section(dperf_bytes *bytes, const dperf_bytes *section)
{
    dperf_put_unsigned(bytes, section->count);
    dperf_bytes_add(bytes, section->items, section->count);
}

dperf_input dperf_get_section(dperf_input *input)
{
    const uint64_t size = dperf_get_unsigned(input);
    const void *const data = dperf_get_bytes(input, size);
    dperf_input section = dperf_input_over(data, data ? size : 0);
    section.failed = input->failed;
    return section;
}

bool dperf_input_consumed(const dperf_input *input)
{
    return !input->failed && input->at == input->end;
}

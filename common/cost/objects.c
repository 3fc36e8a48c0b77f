/* Where a rank's objects lie, and how they begin and end. */
#include "common/cost/walker.h"

#include <string.h>

enum {
    ALIGNMENT = 16,
    LARGEST_REUSED = 32 << 20, /* glibc gives a larger block back to the system */
    MOST_FREE_BLOCKS = 32
};

static const int64_t largest_object = INT64_C(1) << 44;
static const int64_t unseen_size = INT64_C(1) << 36;

void dperf_memory_start(dperf_walker *walker, bool is_live)
{
    const dperf_study *const study = walker->study;
    const dperf_model_code *const code = study->code;
    dperf_memory *const memory = &walker->memory;
    *memory = (dperf_memory){.heap_end = (int64_t)study->addresses[code->globals.count]};
    DPERF_RESERVE(memory->objects, code->globals.count + 2);
    memory->objects.items[memory->objects.count++] = (dperf_object){0};
    for (size_t i = 0; i < code->globals.count; i++) {
        const dperf_code_global *const global = &code->globals.items[i];
        const bool is_known = global->is_defined && (global->is_constant || !is_live);
        dperf_object object = {DPERF_OBJECT_GLOBAL, .known = is_known ? DPERF_ALL_TYPES : 0,
                               .bytes = global->data == DPERF_NO_INDEX ? NULL : code->bytes.items + global->data,
                               .address = (int64_t)study->addresses[i],
                               .size = global->size ? (int64_t)global->size : DPERF_PAGE_BYTES};
        for (uint32_t j = 0; is_known && j < global->pointer_count; j++) {
            const dperf_code_pointer *const pointer = &code->pointers.items[global->first_pointer + j];
            DPERF_PUSH(object.cells, (dperf_memory_cell){(int64_t)pointer->offset, sizeof(int64_t), DPERF_AS_POINTER, 0,
                                                         study->constants[pointer->constant]});
        }
        memory->objects.items[memory->objects.count++] = object;
    }
    if (is_live) {
        DPERF_PUSH(memory->objects, (dperf_object){DPERF_OBJECT_LIVE, .known = DPERF_ALL_TYPES & ~DPERF_REALS,
                                                   .size = (int64_t)DPERF_FIRST_ADDRESS});
    }
}

void dperf_memory_free(dperf_memory *memory)
{
    DPERF_EACH (object, memory->objects) {
        free(object->cells.items);
    }
    free(memory->objects.items);
    free(memory->free_objects.items);
    free(memory->free_blocks.items);
    free(memory->changes.items);
    free(memory->overwritten.items);
    dperf_map_free(&memory->unseen);
    *memory = (dperf_memory){0};
}

static int64_t heap_address(dperf_memory *memory, int64_t size)
{
    DPERF_EACH (block, memory->free_blocks) {
        if (size <= block->high - block->low && 2 * size >= block->high - block->low) {
            const int64_t address = block->low;
            *block = memory->free_blocks.items[--memory->free_blocks.count];
            return address;
        }
    }
    if (memory->heap_end + size > (int64_t)DPERF_FIRST_SCRATCH_ADDRESS) {
        memory->heap_end = (int64_t)DPERF_FIRST_SCRATCH_ADDRESS / 2;
    }
    const int64_t address = memory->heap_end;
    memory->heap_end += (size + 2 * ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return address;
}

dperf_value dperf_allocate(dperf_walker *walker, dperf_object_kind kind, int64_t size, uint32_t site)
{
    dperf_memory *const memory = &walker->memory;
    dperf_object object = {kind, site, .size = size < 0 || size > largest_object ? unseen_size : size,
                           .serial = ++walker->study->serial};
    if (kind == DPERF_OBJECT_HEAP) {
        object.address = heap_address(memory, object.size);
    } else {
        object.address = (int64_t)DPERF_FIRST_SCRATCH_ADDRESS + memory->scratch_used;
        memory->scratch_used =
            (memory->scratch_used + (object.size / ALIGNMENT + 1) * ALIGNMENT) % (int64_t)DPERF_FIRST_SCRATCH_ADDRESS;
    }
    if (memory->free_objects.count == 0) {
        DPERF_PUSH(memory->free_objects, (uint32_t)memory->objects.count);
        DPERF_PUSH(memory->objects, (dperf_object){0});
    }
    const uint32_t index = memory->free_objects.items[--memory->free_objects.count];
    object.cells = memory->objects.items[index].cells;
    memory->objects.items[index] = object;
    return (dperf_value){.integer = object.address, .object = index, .is_known = true};
}

dperf_value dperf_unseen_pointer(dperf_walker *walker, uint64_t key)
{
    dperf_memory *const memory = &walker->memory;
    const uint32_t *const known = dperf_map_find(&memory->unseen, key);
    const uint32_t index = known ? *known : dperf_allocate(walker, DPERF_OBJECT_UNSEEN, -1, 0).object;
    dperf_map_put(&memory->unseen, key, index);
    return (dperf_value){.integer = memory->objects.items[index].address + unseen_size / 2, .object = index};
}

void dperf_release(dperf_walker *walker, uint32_t index)
{
    dperf_memory *const memory = &walker->memory;
    dperf_object *const object = &memory->objects.items[index];
    /* One that is freed on only some ways, or in an iteration that may be walked again, has to stay. */
    const bool may_live_on =
        object->serial < walker->fork_serial || (walker->sampled && object->serial < dperf_level_of(walker)->serial);
    if ((object->kind != DPERF_OBJECT_HEAP && object->kind != DPERF_OBJECT_STACK) || may_live_on) {
        return;
    }
    if (object->kind == DPERF_OBJECT_HEAP && object->size <= LARGEST_REUSED &&
        memory->free_blocks.count < MOST_FREE_BLOCKS) {
        DPERF_PUSH(memory->free_blocks, (dperf_range){object->address, object->address + object->size});
    } else if (object->kind == DPERF_OBJECT_STACK) {
        const int64_t start = object->address - (int64_t)DPERF_FIRST_SCRATCH_ADDRESS;
        const bool is_top = start + (object->size / ALIGNMENT + 1) * ALIGNMENT == memory->scratch_used;
        memory->scratch_used = is_top ? start : memory->scratch_used;
    }
    object->kind = DPERF_OBJECT_FREE;
    object->cells.count = object->known = 0;
    DPERF_PUSH(memory->free_objects, index);
}

bool dperf_read_string(dperf_walker *walker, const dperf_value *pointer, char *text, size_t room)
{
    text[room - 1] = '\0';
    for (size_t i = 0; i + 1 < room && (i == 0 || text[i - 1]); i++) {
        const dperf_value at = dperf_offset(pointer, (int64_t)i);
        const dperf_value letter = dperf_load(walker, &at, DPERF_AS_INTEGER, 1);
        text[i] = (char)(letter.is_known ? letter.integer : 0);
        if (!letter.is_known) {
            return false;
        }
    }
    return true;
}

dperf_value dperf_new_string(dperf_walker *walker, const char *text)
{
    const dperf_value pointer = dperf_allocate(walker, DPERF_OBJECT_GLOBAL, text ? (int64_t)strlen(text) + 1 : -1, 0);
    dperf_object *const object = &walker->memory.objects.items[pointer.object];
    object->bytes = text;
    object->known = text ? DPERF_ALL_TYPES : 0;
    return pointer;
}

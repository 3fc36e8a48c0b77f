/* Reading and writing what is known of a rank's objects. */
#include "common/cost/walker.h"

#include <math.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LARGEST_PACKED = 1 << 18,
    LARGEST_FILLED = 1 << 16,
    UNSEEN_PITCH = (1 << 20) + DPERF_LINE_BYTES, /* between the rows that a table of unknown pointers leads to */
    LIVE_READ_STEPS = 50                         /* what a system call is worth */
};

static dperf_object *object_of(const dperf_walker *walker, const dperf_value *pointer)
{
    return &walker->memory.objects.items[pointer->object];
}

/* The first cell that ends after `offset`. */
static size_t cell_from(const dperf_object *object, int64_t offset)
{
    size_t low = 0;
    for (size_t high = object->cells.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (object->cells.items[middle].offset + object->cells.items[middle].size <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool read_live(const dperf_walker *walker, int64_t address, uint32_t size, uint8_t *bytes)
{
    DPERF_EACH (range, walker->memory.overwritten) {
        if (address < range->high && address + size > range->low) {
            return false;
        }
    }
    walker->study->steps += LIVE_READ_STEPS;
    /* The walk may look where the program never would, so the kernel does the reading. */
    const struct iovec to = {bytes, size};
    const struct iovec from = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

static uint64_t bits_of(const dperf_memory_cell *cell)
{
    uint64_t bits = (uint64_t)cell->value.integer;
    if (cell->type == DPERF_AS_REAL && cell->size == sizeof(float)) {
        memcpy(&bits, &(float){(float)cell->value.real}, sizeof(float));
    }
    return bits;
}

/* Puts a value together from bytes of several cells, or of none. */
static dperf_value compose(const dperf_walker *walker, const dperf_object *object, int64_t offset,
                           dperf_value_type type, uint32_t size)
{
    uint8_t bytes[sizeof(int64_t)] = {0};
    dperf_value result = {.origin = object->origin};
    bool has_rest = object->known >> type & 1;
    if (size > sizeof bytes) {
        return result;
    }
    if (has_rest && object->kind == DPERF_OBJECT_LIVE) {
        has_rest = read_live(walker, offset, size, bytes);
    } else if (has_rest && object->bytes) {
        memcpy(bytes, object->bytes + offset, size);
    }
    uint32_t covered = 0;
    for (size_t i = cell_from(object, offset); i < object->cells.count && object->cells.items[i].offset < offset + size;
         i++) {
        const dperf_memory_cell *const cell = &object->cells.items[i];
        if (!cell->value.is_known || cell->size > sizeof bytes) {
            return (dperf_value){.origin = cell->value.origin};
        }
        for (int64_t at = cell->offset; at < cell->offset + cell->size; at++) {
            if (at >= offset && at < offset + size) {
                bytes[at - offset] = (uint8_t)(bits_of(cell) >> 8 * (at - cell->offset));
                covered++;
            }
        }
    }
    result.is_known = has_rest || covered == size;
    float narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    memcpy(&result.integer, bytes, result.is_known ? sizeof bytes : 0);
    if (type == DPERF_AS_REAL && size == sizeof narrow) {
        result.real = narrow;
    } else if (type != DPERF_AS_REAL) {
        result.integer = dperf_fit(result.integer, 8 * size);
    }
    if (type == DPERF_AS_POINTER && result.integer && object->kind == DPERF_OBJECT_LIVE) {
        result.object = (uint32_t)(object - walker->memory.objects.items);
    }
    return result;
}

static dperf_value load_at(const dperf_walker *walker, const dperf_object *object, int64_t offset,
                           dperf_value_type type, uint32_t size)
{
    if (offset < 0 || offset + size > object->size || (!object->known && !object->cells.count)) {
        return (dperf_value){.origin = object->origin};
    }
    const size_t index = cell_from(object, offset);
    const dperf_memory_cell *const cell = index < object->cells.count ? &object->cells.items[index] : NULL;
    if (!cell || cell->offset != offset || cell->size != size ||
        ((cell->type == DPERF_AS_REAL) != (type == DPERF_AS_REAL) && size != sizeof(double))) {
        return compose(walker, object, offset, type, size);
    }
    dperf_value value = cell->value;
    uint32_t level = 0;
    while (level < walker->depth && walker->study->levels[level + 1].serial <= cell->serial) {
        level++;
    }
    dperf_leave_levels(&value, level);
    return value;
}

/* A table's neighbouring entries tell how its value moves: evenly, as rows and offsets do, or within some range. */
static void find_slopes(const dperf_walker *walker, const dperf_value *pointer, dperf_value_type type, uint32_t size,
                        dperf_value *value)
{
    const dperf_object *const object = object_of(walker, pointer);
    EACH_LEVEL (level, pointer->varies & ~pointer->irregular) {
        const uint8_t bit = (uint8_t)(1U << level);
        if (!(pointer->varies & ~pointer->irregular & bit)) {
            continue;
        }
        const int64_t back = walker->study->levels[level + 1].iteration >= 2 ? -1 : 1;
        const int64_t step = back * pointer->slope[level];
        const dperf_value next = load_at(walker, object, pointer->integer - object->address + step, type, size);
        const dperf_value after = load_at(walker, object, pointer->integer - object->address + 2 * step, type, size);
        const double near = (double)next.integer - (double)value->integer;
        const double far = (double)after.integer - (double)next.integer;
        if (next.is_known && after.is_known && fmax(fabs(near), fabs(far)) < INT32_MAX) {
            const bool is_even = near == far || (type == DPERF_AS_POINTER && near * far > 0);
            value->slope[level] = (int32_t)(is_even ? (double)back * near : fmax(fabs(near), fabs(far)));
            value->irregular &= is_even ? (uint8_t)~bit : UINT8_MAX;
            value->bent |= is_even ? bit : 0;
        }
    }
}

dperf_value dperf_load(dperf_walker *walker, const dperf_value *pointer, dperf_value_type type, uint32_t size)
{
    const dperf_object *const object = object_of(walker, pointer);
    const int64_t offset = pointer->integer - object->address;
    const bool is_exact = pointer->is_known || (object->kind == DPERF_OBJECT_UNSEEN && !pointer->varies);
    dperf_value value = is_exact && type != DPERF_AS_OTHER ? load_at(walker, object, offset, type, size)
                                                           : (dperf_value){.origin = pointer->origin};
    value.is_constant = false;
    if (type == DPERF_AS_POINTER && !value.is_known && !value.object) {
        const uint32_t origin = value.origin;
        value = dperf_unseen_pointer(
            walker, dperf_hash_mix(object->serial + pointer->object, pointer->varies ? 0 : (uint64_t)offset));
        value.origin = origin;
        value.varies = value.bent = pointer->varies;
        value.irregular = pointer->irregular;
        EACH_LEVEL (level, pointer->varies) {
            value.slope[level] = pointer->slope[level] == 0 ? 0 : UNSEEN_PITCH;
        }
    } else if (pointer->varies) {
        dperf_leave_levels(&value, 0);
        value.varies = value.irregular = pointer->varies;
        value.formula = 0;
        if (value.is_known && type != DPERF_AS_REAL) {
            find_slopes(walker, pointer, type, size, &value);
        }
    }
    value.roams |= type == DPERF_AS_POINTER && pointer->varies;
    return value;
}

static void insert_cell(dperf_object *object, size_t index, dperf_memory_cell cell)
{
    DPERF_PUSH(object->cells, cell);
    memmove(object->cells.items + index + 1, object->cells.items + index,
            (object->cells.count - 1 - index) * sizeof cell);
    object->cells.items[index] = cell;
}

static dperf_memory_cell part_of(const dperf_memory_cell *cell, int64_t from, int64_t to)
{
    dperf_memory_cell part = {
        from, (uint32_t)(to - from), DPERF_AS_INTEGER, cell->serial, {.origin = cell->value.origin}};
    if (cell->value.is_known && cell->size <= sizeof(int64_t)) {
        part.value = dperf_known(dperf_fit((int64_t)(bits_of(cell) >> 8 * (from - cell->offset)), 8 * part.size));
    }
    return part;
}

/* Makes `offset` the edge of a cell. Returns the index of the first cell from there on. */
static size_t cut_at(dperf_object *object, int64_t offset)
{
    const size_t index = cell_from(object, offset);
    if (index == object->cells.count || object->cells.items[index].offset >= offset) {
        return index;
    }
    const dperf_memory_cell whole = object->cells.items[index];
    object->cells.items[index] = part_of(&whole, whole.offset, offset);
    insert_cell(object, index + 1, part_of(&whole, offset, whole.offset + whole.size));
    return index + 1;
}

/* Removes the cells of those types in a range. Returns whether any was known. */
static bool erase(dperf_object *object, dperf_range range, uint8_t types)
{
    const size_t first = cut_at(object, range.low);
    const size_t end = cut_at(object, range.high);
    size_t kept = first;
    bool was_known = false;
    for (size_t i = first; i < end; i++) {
        if (types >> object->cells.items[i].type & 1) {
            was_known |= object->cells.items[i].value.is_known;
        } else {
            object->cells.items[kept++] = object->cells.items[i];
        }
    }
    if (kept < end) {
        memmove(object->cells.items + kept, object->cells.items + end,
                (object->cells.count - end) * sizeof(dperf_memory_cell));
        object->cells.count -= end - kept;
    }
    return was_known;
}

/* An iteration that changes what an earlier one may have read cannot stand for the others as it was walked. */
static void note_change(const dperf_walker *walker, const dperf_object *object)
{
    for (uint32_t level = walker->depth; level > 0 && walker->study->levels[level].serial > object->serial; level--) {
        walker->study->levels[level].changed_memory = true;
    }
}

static void forget_range(dperf_walker *walker, dperf_object *object, dperf_range range, uint8_t types)
{
    bool was_known = erase(object, range, types);
    if (object->kind == DPERF_OBJECT_LIVE && types != DPERF_REALS) {
        bool is_listed = false;
        DPERF_EACH (other, walker->memory.overwritten) {
            if (!is_listed && other->low <= range.high && range.low <= other->high) {
                *other = (dperf_range){other->low < range.low ? other->low : range.low,
                                       other->high > range.high ? other->high : range.high};
                is_listed = true;
            }
        }
        if (!is_listed) {
            DPERF_PUSH(walker->memory.overwritten, range);
            was_known = true;
        }
    } else {
        was_known |= object->known & types;
        object->known &= (uint8_t)~types;
    }
    if (was_known) {
        note_change(walker, object);
    }
}

/* All that an access may reach in the iterations that the current one stands for. */
static dperf_range reach_of(const dperf_walker *walker, const dperf_value *pointer, int64_t size)
{
    const dperf_object *const object = object_of(walker, pointer);
    const dperf_range whole = {0, object->size};
    const bool is_live = object->kind == DPERF_OBJECT_LIVE;
    if (size < 0 || (pointer->irregular & walker->sampled) ||
        (!is_live && (!pointer->is_known || (pointer->bent & walker->sampled)))) {
        return whole;
    }
    double low = (double)(pointer->integer - object->address);
    double high = low + (double)size;
    EACH_LEVEL (level, pointer->varies & walker->sampled) {
        const dperf_loop_level *const around = &walker->study->levels[level + 1];
        if (!is_live && around->has_unsteady_trips && pointer->slope[level]) {
            return whole;
        }
        const double back = -around->iteration * pointer->slope[level];
        const double on = (around->trips - 1 - around->iteration) * pointer->slope[level];
        low += fmin(back, on);
        high += fmax(back, on);
    }
    return (dperf_range){(int64_t)fmax(0, low), (int64_t)fmax(0, fmin((double)object->size, high))};
}

void dperf_forget(dperf_walker *walker, const dperf_value *pointer, int64_t size, uint8_t types, uint32_t origin)
{
    dperf_object *const object = object_of(walker, pointer);
    if (!pointer->object || size == 0) {
        return;
    }
    object->origin = origin;
    const bool holds_something = (object->known & types) || object->cells.count;
    if (pointer->roams && walker->sampled && object->site && holds_something) {
        DPERF_EACH (other, walker->memory.objects) {
            if (other->site == object->site) {
                forget_range(walker, other, (dperf_range){0, other->size}, types);
            }
        }
    }
    const dperf_range reach = holds_something ? reach_of(walker, pointer, size) : (dperf_range){0};
    if (reach.low < reach.high) {
        forget_range(walker, object, reach, types);
    }
}

static bool is_placed(const dperf_walker *walker, const dperf_value *pointer)
{
    const bool is_unseen = object_of(walker, pointer)->kind == DPERF_OBJECT_UNSEEN;
    return (pointer->is_known || (is_unseen && !pointer->varies)) && !(pointer->varies & walker->sampled);
}

void dperf_store(dperf_walker *walker, const dperf_value *pointer, dperf_value_type type, uint32_t size,
                 const dperf_value *value)
{
    dperf_object *const object = object_of(walker, pointer);
    const int64_t offset = pointer->integer - object->address;
    if (!is_placed(walker, pointer) || type == DPERF_AS_OTHER) {
        const bool is_typed = type != DPERF_AS_OTHER && size > 1;
        dperf_forget(walker, pointer, size, is_typed ? (uint8_t)(1U << type) : DPERF_ALL_TYPES, value->origin);
        return;
    }
    if (offset < 0 || offset + size > object->size) {
        return;
    }
    dperf_memory_cell cell = {offset, size, type, walker->study->serial, *value};
    if (value->formula && dperf_formula_has_index(walker->study->formulas, value->formula)) {
        cell.value.formula = 0;
    }
    if (walker->fork_serial > object->serial || walker->sampled) {
        const dperf_value old = load_at(walker, object, offset, type, size);
        cell.value = walker->fork_serial > object->serial ? dperf_either(&cell.value, &old) : cell.value;
        if (walker->sampled &&
            !(old.is_known && cell.value.is_known && old.integer == value->integer && !value->varies)) {
            DPERF_PUSH(walker->memory.changes, (dperf_change_of_cell){pointer->object, offset});
            if (old.is_known) {
                note_change(walker, object);
            }
        }
    }
    const size_t index = cell_from(object, offset);
    if (index < object->cells.count && object->cells.items[index].offset == offset &&
        object->cells.items[index].size == size) {
        object->cells.items[index] = cell;
        return;
    }
    erase(object, (dperf_range){offset, offset + size}, DPERF_ALL_TYPES);
    if (cell.value.is_known || cell.value.object || cell.value.origin || object->known) {
        walker->study->steps += object->cells.count - cell_from(object, offset); /* that have to move */
        insert_cell(object, cell_from(object, offset), cell);
    }
}

void dperf_forget_changes(dperf_walker *walker, size_t first)
{
    dperf_memory *const memory = &walker->memory;
    const uint8_t bit = (uint8_t)(1U << (walker->depth - 1));
    for (; memory->changes.count > first; memory->changes.count--) {
        const dperf_change_of_cell change = memory->changes.items[memory->changes.count - 1];
        dperf_object *const object = &memory->objects.items[change.object];
        const size_t index = cell_from(object, change.offset);
        if (index < object->cells.count && object->cells.items[index].offset <= change.offset) {
            /* A pointer stays a fair guess at where its array is, as when two of them swap. */
            dperf_memory_cell *const cell = &object->cells.items[index];
            const bool points = cell->value.object != 0;
            cell->value = (dperf_value){.integer = cell->value.integer,
                                        .object = cell->value.object,
                                        .varies = points ? 0 : bit,
                                        .irregular = points ? 0 : bit};
            cell->serial = walker->study->serial;
        }
    }
}

void dperf_fill(dperf_walker *walker, const dperf_value *pointer, int64_t size, const dperf_value *byte)
{
    dperf_object *const object = object_of(walker, pointer);
    const bool is_sure = byte->is_known && is_placed(walker, pointer) && walker->fork_serial <= object->serial;
    const bool is_settled = !walker->sampled || object->serial > walker->study->levels[walker->depth].serial;
    if (is_sure && is_settled && byte->integer == 0 && pointer->integer == object->address && size >= object->size) {
        object->cells.count = 0;
        object->bytes = NULL;
        object->known = DPERF_ALL_TYPES;
    } else if (is_sure && size >= 0 && size <= (walker->sampled ? DPERF_LINE_BYTES : LARGEST_FILLED)) {
        for (int64_t at = 0; at < size;) {
            const uint32_t part = size - at >= 4 ? 4 : 1;
            const dperf_value to = dperf_offset(pointer, at);
            const dperf_value bits = dperf_known(dperf_fit((byte->integer & 255) * 0x01010101, 8 * part));
            dperf_store(walker, &to, DPERF_AS_INTEGER, part, &bits);
            at += part;
        }
    } else {
        dperf_forget(walker, pointer, size, DPERF_ALL_TYPES, byte->origin);
    }
}

void dperf_pack(dperf_walker *walker, const dperf_value *pointer, int64_t size, int64_t base, dperf_cells *cells)
{
    const dperf_object *const object = object_of(walker, pointer);
    const int64_t start = pointer->integer - object->address;
    const bool has_rest =
        object->known == DPERF_ALL_TYPES && size <= (walker->sampled ? DPERF_LINE_BYTES : LARGEST_FILLED);
    if (!is_placed(walker, pointer) || size > LARGEST_PACKED || start < 0) {
        return;
    }
    size = start + size > object->size ? object->size - start : size;
    size_t index = cell_from(object, start);
    for (int64_t at = start; at < start + size;) {
        const dperf_memory_cell *const next = index < object->cells.count ? &object->cells.items[index] : NULL;
        dperf_memory_cell cell = {at, 1, DPERF_AS_INTEGER, 0, {.is_known = false}};
        if (next && next->offset <= at) {
            const int64_t end = next->offset + next->size < start + size ? next->offset + next->size : start + size;
            cell.size = (uint32_t)(end - at);
            cell.type = cell.size == next->size ? next->type : DPERF_AS_INTEGER;
            index++;
        } else {
            const int64_t end = next && next->offset < start + size ? next->offset : start + size;
            if (!has_rest) {
                at = end;
                continue;
            }
            cell.size = end - at >= 4 ? 4 : 1;
        }
        cell.value = load_at(walker, object, at, cell.type, cell.size);
        cell.offset = base + at - start;
        DPERF_PUSH(*cells, cell);
        at += cell.size;
    }
}

void dperf_unpack(dperf_walker *walker, const dperf_value *pointer, int64_t size, int64_t base,
                  const dperf_cells *cells)
{
    int64_t covered = 0;
    DPERF_EACH (cell, *cells) {
        covered += cell->offset >= base && cell->offset + cell->size <= base + size ? cell->size : 0;
    }
    if (covered != size) {
        dperf_forget(walker, pointer, size, DPERF_ALL_TYPES, 0);
    }
    DPERF_EACH (cell, *cells) {
        if (cell->offset >= base && cell->offset + cell->size <= base + size) {
            const dperf_value to = dperf_offset(pointer, cell->offset - base);
            dperf_store(walker, &to, cell->type, cell->size, &cell->value);
        }
    }
}

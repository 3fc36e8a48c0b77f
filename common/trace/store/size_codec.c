#include "common/trace/store/size_codec.h"

enum {
    ZERO,
    CHANGE_IN_BYTES,
    CHANGE_IN_ITEMS,
    FIRST_RECENT /* plus the age of the count */
};

static uint64_t recent_count(const dperf_size_history *history, uint32_t age)
{
    return history->counts[(history->next - 1 - age) % DPERF_RECENT_COUNTS];
}

static void remember(dperf_size_history *history, dperf_size_slot *slot, uint64_t size)
{
    if (!size) {
        return;
    }
    for (uint64_t other = size; slot->item != 1 && other;) {
        const uint64_t rest = slot->item % other;
        slot->item = other;
        other = rest;
    }
    slot->last = size;
    history->counts[history->next++ % DPERF_RECENT_COUNTS] = size / slot->item;
}

static uint32_t code_for(const dperf_size_history *history, dperf_size_slot *slot, uint64_t size)
{
    if (!size || !slot->item || size % slot->item) {
        return size ? CHANGE_IN_BYTES : ZERO;
    }
    if (size == slot->last) {
        return CHANGE_IN_ITEMS;
    }
    const uint64_t count = size / slot->item;
    uint32_t age = 0;
    while (age < DPERF_RECENT_COUNTS && recent_count(history, age) != count) {
        age++;
    }
    /* Where counts are mostly new, one that was just seen is chance, and naming it would only make the codes irregular.
     */
    slot->familiarity += age < DPERF_RECENT_COUNTS ? 1 : -1;
    return age < DPERF_RECENT_COUNTS && slot->familiarity > 0 ? FIRST_RECENT + age : CHANGE_IN_ITEMS;
}

void dperf_put_size(dperf_bytes *codes, dperf_bytes *changes, dperf_size_history *history, dperf_size_slot *slot,
                    uint64_t size)
{
    const uint32_t code = code_for(history, slot, size);
    dperf_put_unsigned(codes, code);
    if (code == CHANGE_IN_BYTES) {
        dperf_put_signed(changes, (int64_t)(size - slot->last));
    } else if (code == CHANGE_IN_ITEMS) {
        dperf_put_signed(changes, (int64_t)(size / slot->item - slot->last / slot->item));
    }
    remember(history, slot, size);
}

uint64_t dperf_get_size(dperf_input *codes, dperf_input *changes, dperf_size_history *history, dperf_size_slot *slot)
{
    const uint32_t code = dperf_get_index(codes, FIRST_RECENT + DPERF_RECENT_COUNTS);
    uint64_t size = 0;
    if (code >= FIRST_RECENT) {
        size = recent_count(history, code - FIRST_RECENT) * slot->item;
    } else if (code != ZERO) {
        size = slot->last + (uint64_t)dperf_get_signed(changes) * (code == CHANGE_IN_ITEMS ? slot->item : 1);
    }
    remember(history, slot, size);
    return size;
}
